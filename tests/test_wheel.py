import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_has_every_module_and_finds_its_own_data():
    for name in ("kerasrl", "configs", "demos"):
        shutil.copytree(ROOT / name, f"source/{name}", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, "source")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", ".", "source"]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        modules = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("kerasrl/**/*.py")}
        assert modules <= set(wheel.namelist())
        wheel.extractall("site")

    code = "from kerasrl.settings import shipped as s; print(s.configs(), s.demonstrations())"
    code += "; print(s.agents())"
    env = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    found = subprocess.check_output([sys.executable, "-c", code], env=env, text=True)
    assert "site/kerasrl/configs/cartpole/dqn.yaml" in found
    assert "site/kerasrl/demos/lunar_lander.h5" in found
    assert "site/kerasrl/demos/agents/lunar_lander/dqfd.h5" in found
