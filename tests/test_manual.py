"""The examples, and the code in the README and docs, run as written but on a small budget."""

import re
import runpy
from pathlib import Path

import pytest

from kerasrl.agents.agent import Agent
from kerasrl.demonstrations import pong
from kerasrl.settings.reference import reference_page
from tests.small import slow_among

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = sorted(ROOT.glob("examples/*.py"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def small_budget(monkeypatch, without_xla):
    """Cuts every count of steps and episodes. Returns the agents that have been made."""
    made, init, fit, evaluate = [], Agent.__init__, Agent.fit, Agent.evaluate

    def brief_init(self, *args, **settings):
        brief = {"pretrain_updates": 64, "learning_starts": 100, "eval_freq": 200}
        brief = {"updates_per_call": 4} | settings | brief | {"rollout_steps": 2}
        known = self.settings_class.model_fields.keys() | settings.keys()
        init(self, *args, **{name: value for name, value in brief.items() if name in known})
        made.append(self)

    def brief_evaluation(self, episodes=2, **options):
        return evaluate(self, 2, **options)

    monkeypatch.setattr(pong, "GAMES", 1)
    monkeypatch.setattr(Agent, "__init__", brief_init)
    monkeypatch.setattr(Agent, "fit", lambda self, n, **options: fit(self, min(n, 400), **options))
    monkeypatch.setattr(Agent, "evaluate", brief_evaluation)
    monkeypatch.setattr(Agent, "by_name", Agent.by_name.copy())
    return made


@pytest.mark.parametrize(
    "path", slow_among(EXAMPLES, [ROOT / "examples/pong.py"]), ids=lambda path: path.name
)
def test_an_example_trains(path, small_budget):
    script = Path(path.name)
    script.write_text(path.read_text().replace("TOTAL_STEPS = 20_000", "TOTAL_STEPS = 400"))
    runpy.run_path(str(script), run_name="__main__")
    assert small_budget[0].updates


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs_in_order(page, small_budget, run):
    """A YAML block is saved under the name in its first line."""
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        assert language in ("python", "sh", "yaml", "text")
        if language == "python":
            exec(code, names)
        elif language == "yaml":
            Path(code.split()[1]).write_text(code)
        elif language == "sh":
            for line in code.splitlines():
                if line.startswith("kerasrl "):
                    assert run(line.removeprefix("kerasrl "))[0] == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text(encoding="utf-8") == reference_page(), (
        "Run: python -m kerasrl.settings.reference > docs/settings.md"
    )
