import shutil
import sys
from pathlib import Path

import pytest

from kerasrl.cluster.workspace import Workspace


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / "data").mkdir(parents=True)
    (folder / "own_simulator.py").write_text("from own_physics import GRAVITY")
    (folder / "own_physics.py").write_text("GRAVITY = 3")
    (folder / "data/prices.csv").write_text("close")
    (folder / "unrelated.csv").write_text("private")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", [*sys.path, str(folder)])
    return folder


def test_a_machine_with_the_same_files_uses_them(project, tmp_path, monkeypatch):
    arguments = {"prices": "data/prices.csv"}
    workspace = Workspace.here().packed(arguments)
    monkeypatch.chdir(tmp_path)
    assert workspace.enter(tmp_path / "spare", arguments) == arguments
    assert Path.cwd() == project
    assert not (tmp_path / "spare").exists()


def test_another_machine_gets_the_modules_and_the_named_files(project, tmp_path, monkeypatch):
    arguments = {"one": "data/prices.csv", "all": [project / "data"], "logs": ".", "x": "y" * 999}
    workspace = Workspace.here().packed(arguments, ["own_simulator:Own-v0"])
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(project)
    moved = workspace.enter(tmp_path / "spare", arguments)
    assert __import__("own_simulator").GRAVITY == 3
    assert Path(moved["one"]).read_text() == (moved["all"][0] / "prices.csv").read_text() == "close"
    assert (moved["logs"], moved["x"]) == (".", arguments["x"])
    assert not list(tmp_path.rglob("unrelated.csv"))
