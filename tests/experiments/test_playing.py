import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from kerasrl import Demonstrations
from kerasrl.errors import FileError, KerasRLError
from kerasrl.experiments.playing import record_human
from tests.envs import Dials, Doors, Signs
from tests.keyboard import press

pygame = pytest.importorskip("pygame")


def actions(path="out.h5"):
    return Demonstrations.load(path).episodes.actions.tolist()


def test_a_turn_waits_for_an_allowed_key_and_masks_are_stored(monkeypatch):
    press(monkeypatch, "", "x", "2", "", "2", "1", "return")
    demos = record_human(Doors, "out.h5", episodes=1)
    assert actions() == [2, 1]
    assert demos.episodes.frames["mask"].tolist() == Doors.masks.astype(bool).tolist()
    assert demos.episodes.terminated.tolist() == [True]
    assert demos.player == "a person (keyboard)"


def test_an_episode_is_saved_at_once_and_can_be_discarded(monkeypatch):
    seen = []

    def look():
        seen.append(actions() if Path("out.h5").exists() else None)

    discarded_midway = ["2", "backspace"]
    script = ["0 0", look, "backspace", look, *discarded_midway, "1 1", "return", "2 0", look]
    press(monkeypatch, *script, "backspace", look)
    record_human(Doors, "out.h5")
    assert seen == [[0, 0], None, [1, 1, 2, 0], [1, 1]]
    assert [path.name for path in Path().iterdir()] == ["out.h5"]


def test_holding_backspace_discards_once(monkeypatch):
    press(monkeypatch, "0 0", "+backspace", "1", "+backspace", "1")
    record_human(Doors, "out.h5")
    assert actions() == [1, 1]


def test_a_file_is_added_to_and_says_who_played(monkeypatch):
    Demonstrations.record(Doors, lambda _: 0, 1, player="a script").save("out.h5")
    press(monkeypatch, "1 1", "backspace")
    assert (
        record_human(Doors, "out.h5").player == Demonstrations.load("out.h5").player == "a script"
    )
    press(monkeypatch, "1 1", "return", "2 1")
    record_human(Doors, "out.h5", player="Ada")
    assert actions() == [0, 0, 1, 1, 2, 1]
    assert Demonstrations.load("out.h5").player == "a script; a person (Ada)"


def test_what_another_recording_adds_meanwhile_is_kept(monkeypatch):
    def add():
        (Demonstrations.load("out.h5") + Demonstrations.record(Doors, lambda _: 0, 1)).save(
            "out.h5"
        )

    press(monkeypatch, "1 1", add, "return", "2 1", add, "backspace")
    with pytest.raises(FileError, match="changed by something else"):
        record_human(Doors, "out.h5")
    assert actions() == [1, 1, 0, 0, 2, 1, 0, 0]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda: Demonstrations.load("cartpole").save("out.h5"), "of CartPole-v1, not Signs"),
        (lambda: Demonstrations.record(Signs("far"), lambda _: 0, 1).save("out.h5"), "now gives"),
        (lambda: Path("out.h5").write_text("my notes"), "isn't a kerasrl demonstrations file"),
    ],
)
def test_a_file_that_doesnt_match_is_refused_before_play(write, message, monkeypatch):
    write()
    before, shown = Path("out.h5").read_bytes(), press(monkeypatch)
    with pytest.raises(KerasRLError, match=message):
        record_human(Signs, "out.h5")
    assert (Path("out.h5").read_bytes(), shown) == (before, [])


@pytest.mark.parametrize("stop", ["escape", None, lambda: signal.raise_signal(signal.SIGINT)])
def test_stopping_loses_nothing(stop, monkeypatch, run):
    press(monkeypatch, "0 0 0 0 0", "return", "2 1", stop)
    code, out, _ = run("record tests.envs:Signs-v0 --human --out out.h5")
    assert code == (130 if callable(stop) else 0)
    assert (actions(), actions("out-unfinished.h5")) == ([-1] * 5, [1, 0])
    assert Demonstrations.load("out-unfinished.h5").episodes.truncated.tolist() == [True]
    assert "out-unfinished.h5" in out


def test_a_failed_save_can_be_tried_again(monkeypatch):
    press(monkeypatch, Path("out.h5").mkdir, "1 1", Path("out.h5").rmdir, "return")
    record_human(Doors, "out.h5")
    assert actions() == [1, 1]


def test_real_time_play_starts_at_a_key_counts_taps_and_pauses(monkeypatch, run):
    def lose_focus():
        pygame.event.post(pygame.event.Event(pygame.WINDOWFOCUSLOST))

    held = ["+left", "", "+right", "-right", "-left"]
    pauses = ["return", "", "", "return", lose_focus, "", "left"]
    press(monkeypatch, "", "", *held, "right", *pauses)
    code, out, _ = run("record mountain_car --human --out out.h5 --max-steps 8")
    assert code == 0
    assert actions() == [0, 0, 2, 0, 1, 2, 1, 0]
    assert "left: push left" in out


@pytest.mark.parametrize(
    ("source", "script", "expected"),
    [
        ("cartpole", ["left", "", "right"], [0, 1]),
        ("acrobot", ["right", ""], [2, 1]),
        ("pendulum/sac", ["left", ""], [[2], [0]]),
        ("mountain_car_continuous", ["left", ""], [[-1], [0]]),
        ("lunar_lander", ["up", "left", ""], [2, 1, 0]),
        ("lunar_lander_continuous", ["+up", "+right", "-up -right"], [[1, 0], [1, 1], [-1, 0]]),
        ("pong", ["up", "down", "+up +space", "-up -space"], [2, 3, 4, 0]),
        ("pong/dqn_ram", ["up", ""], [2, 0]),
        ("CartPole-v1 --key a=1 --key a+b=0 --key none=0", ["+a", "+b", "-b"], [1, 0, 1]),
    ],
)
def test_keys_give_their_actions(source, script, expected, monkeypatch, run):
    pytest.importorskip({"lun": "Box2D", "pon": "ale_py"}.get(source[:3], "pygame"))
    press(monkeypatch, *script)
    assert run(f"record {source} --human --out out.h5 --max-steps {len(expected)}")[0] == 0
    assert actions() == expected


@pytest.mark.parametrize("task", ["2048", "taxi"])
def test_a_board_game_stores_only_allowed_moves(task, monkeypatch, run):
    press(monkeypatch, *["left left left left left up p d down right"] * 6)
    assert run(f"record {task} --human --out out.h5 --max-steps 6 --seed 0")[0] == 0
    episodes = Demonstrations.load("out.h5").episodes
    assert episodes.frames["mask"][np.arange(6), episodes.actions].all()


def test_a_goose_goes_where_the_arrow_points(monkeypatch):
    env, headings = gym.make("kerasrl/HungryGeese-v0", render_mode="ansi"), []

    def look():
        headings.append(int(env.unwrapped.get_state()["headings"][0, 0]))

    press(monkeypatch, "up left", look, "right", look, "down", look, "right", look)
    record_human(env, "out.h5", seed=0)
    assert headings == [3, 3, 2, 1]  # west, no turning back, south, east


@pytest.mark.parametrize(
    ("space", "key", "expected"),
    [
        (spaces.MultiBinary(2), "w", [0, 1]),
        (spaces.MultiDiscrete([3, 2], start=[-1, 5]), "a", [1, 5]),
    ],
)
def test_an_action_in_parts_has_keys_for_each(space, key, expected, monkeypatch):
    press(monkeypatch, key)
    record_human(Dials(space), "out.h5")
    assert actions() == [expected]


def test_an_environments_own_keys_are_used(monkeypatch):
    env = Doors()
    env.get_keys_to_action = lambda: {("a",): 1, (pygame.K_UP,): 2}
    press(monkeypatch, "up", "a")
    record_human(env, "out.h5")
    assert actions() == [2, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cartpole --human --key lefty=0", "no key is called 'lefty'"),
        ("cartpole --human --key left=2", "outside Discrete(2)"),
        ("cartpole --human --key left=0.5", "outside Discrete(2)"),
        ("cartpole --human --key left", "takes KEY=ACTION"),
        ("cartpole --human --key left=0 --key Left=1", "already has an action"),
        ("cartpole --human --key enter=0", "work the window"),
        ("pendulum --human --key left=1,1", "has 1 number"),
        ("cartpole --human --fps 0", "fps must be"),
        ("cartpole --human --set gamma=1", "not gamma"),
        ("CartPol-v1 --human", "Did you mean"),
        ("CartPole-v1", "Add --human"),
        ("run --fps 3", "go with --human"),
    ],
)
def test_bad_input_gets_a_message(arguments, message, monkeypatch, run):
    press(monkeypatch)
    assert message in run(f"record {arguments} --out out.h5")[0]
    assert not Path("out.h5").exists()


@pytest.mark.skipif(not all(map(shutil.which, ["Xvfb", "xdotool"])), reason="needs Xvfb, xdotool")
def test_real_keys_on_a_virtual_screen():
    screen = subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"], stdout=subprocess.PIPE
    )
    with screen:
        try:
            env = os.environ | {"DISPLAY": f":{int(screen.stdout.readline())}"}
            _play_by_xdotool(env | {"SDL_VIDEODRIVER": "x11"})
        finally:
            screen.terminate()
    assert actions() == [0, 1, 1]


def _play_by_xdotool(env):
    def xdotool(line):
        subprocess.run(["xdotool", *line.split()], env=env, check=True, timeout=60)

    line = "-m kerasrl record cartpole --human --out out.h5 --max-steps 3 --episodes 1 --fps 0.1"
    with subprocess.Popen([sys.executable, *line.split()], env=env) as game:
        try:
            xdotool("search --sync --onlyvisible --class . windowfocus --sync")
            # SDL takes a press within 2 ms of that key's release for auto-repeat.
            xdotool("key --delay 40 Right Right Right BackSpace Left Right Right Return")
            assert game.wait(timeout=60) == 0
        finally:
            game.kill()
