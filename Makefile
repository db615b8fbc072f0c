# Each target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
EXTRAS := atari,box2d,mujoco,onnx,ray,video
INSTALL := $(BIN)/uv pip install -q -p .venv --compile-bytecode -e
INSTALL_OLDEST := .venv-oldest/bin/uv pip install -q -p .venv-oldest --compile-bytecode -e
RUNNABLE := .venv/has-kerasrl
TESTABLE := .venv/has-tools
PEERS := .venv-peers/has-peers

.PHONY: demo test lint slow oldest site benchmark learning

demo: $(RUNNABLE)
	$(BIN)/kerasrl train lunar_lander/dqfd

test: $(TESTABLE)
	$(BIN)/python -m compileall -q kerasrl
	$(MAKE) -j 2 lint site
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: $(TESTABLE)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

slow: $(TESTABLE)
	$(BIN)/pytest -q -m slow -n auto --maxprocesses 4

# The tests again, on the lowest versions that setup.cfg allows.
oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/python -m pip install -q uv
	$(INSTALL_OLDEST) ".[$(EXTRAS)]" --resolution lowest-direct
	$(INSTALL_OLDEST) ".[dev]"
	.venv-oldest/bin/pytest -q -n auto --maxprocesses 4

site: $(TESTABLE)
	$(BIN)/sphinx-build -q -W -c docs . build/site
	cp build/site/README.html build/site/index.html

benchmark: $(RUNNABLE) $(PEERS)
	$(BIN)/python -m benchmarks.run --peer-python .venv-peers/bin/python

learning: $(RUNNABLE)
	$(BIN)/python -m benchmarks.learning

$(RUNNABLE): setup.cfg
	@$(PYTHON) -c 'import sys; sys.version_info[:2] == (3, 14) or sys.exit("kerasrl needs Python 3.14, the newest that TensorFlow has a build for. Name it with: make PYTHON=python3.14 $(MAKECMDGOALS)")'
	@echo "Installing kerasrl and TensorFlow into .venv; this takes a few minutes, once."
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q --disable-pip-version-check uv
	$(INSTALL) ".[box2d]"
	@touch $@

$(TESTABLE): $(RUNNABLE)
	$(INSTALL) ".[dev,$(EXTRAS)]"
	@touch $@

$(PEERS): benchmarks/requirements.txt | $(RUNNABLE)
	$(PYTHON) -m venv .venv-peers
	$(BIN)/uv pip install -q -p .venv-peers --compile-bytecode -r $<
	@touch $@
