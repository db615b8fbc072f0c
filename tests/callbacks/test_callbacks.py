import sys
from pathlib import Path

import numpy as np
import pytest

import kerasrl
from kerasrl.callbacks import Callback, KeepBest, StopAtScore
from kerasrl.errors import FileError, SettingsError
from tests.small import small

pytestmark = pytest.mark.usefixtures("without_xla")


def idle(**settings):
    """An agent that never updates, in episodes of 3 steps that pay 6."""
    return small("Counter-v0", learning_starts=10**6, **settings)


class Tally(Callback):
    total = 0

    def on_episode_end(self, episode, logs):
        self.total += logs["return"]

    def on_step_end(self, steps, logs):
        if steps == 20:
            logs["mine"] = self.total

    def get_state(self):
        return self.total

    def set_state(self, state):
        self.total = state


def test_a_users_callback_adds_metrics_and_keeps_its_state():
    agent = idle()
    history = agent.fit(24, callbacks=[Tally()], verbose=0)
    assert history["steps"] == [20, 24]
    assert history["mine"] == pytest.approx([24, np.nan], nan_ok=True)
    agent.save("agent.h5")
    kerasrl.load("agent.h5").fit(12, callbacks=[tally := Tally()], verbose=0)
    assert tally.total == 12 * 6


def test_training_stops_at_a_score():
    assert idle().fit(1_000, callbacks=[StopAtScore(6)], verbose=0)["steps"] == [100, 200]
    assert idle(stop_at=7).fit(300, verbose=0)["steps"] == [100, 200, 300]


class Scores(Callback):
    def __init__(self, by_step):
        self.by_step = by_step

    def on_step_end(self, steps, logs):
        if steps in self.by_step:
            logs["eval_return"] = self.by_step[steps]


def test_the_best_is_replaced_only_by_a_better_after_a_resume_too():
    callbacks = [Scores({4: 1, 8: 5, 12: 3, 16: 4, 20: 6}), KeepBest("best.h5")]
    agent = idle(eval_freq=0)
    agent.fit(12, callbacks=callbacks, verbose=0)
    agent.save("agent.h5")
    agent = kerasrl.load("agent.h5")
    for best_step in (8, 20):
        agent.fit(4, callbacks=[callbacks[0], KeepBest("best.h5")], verbose=0)
        assert kerasrl.load("best.h5").steps == best_step


def test_a_stop_makes_a_last_row_whatever_is_in_it():
    class Stop(Callback):
        def on_step_end(self, steps, logs):
            self.agent.stop_training = steps == 8
            if steps == 4:
                logs.update(nothing=None, array=np.zeros(2))

    assert idle().fit(100, out="run", callbacks=[Stop()], verbose=0)["steps"] == [4, 8]


def test_a_name_that_keras_cannot_open_is_refused_at_once():
    with pytest.raises(FileError, match="must end in .h5"):
        KeepBest("best.keras")


def test_a_class_is_not_a_callback():
    with pytest.raises(SettingsError, match="isn't an instance"):
        idle().fit(4, callbacks=[Tally])


def test_a_silent_fit_prints_and_writes_nothing(capfd):
    small().fit(200, verbose=0)
    assert capfd.readouterr() == ("", "")
    assert not list(Path().iterdir())


def test_progress_is_plain_lines_without_a_terminal(capsys):
    idle().fit(40)
    printed = capsys.readouterr().out
    *_, progress, last = printed.splitlines()
    assert progress.startswith("Training 40/40  return 6  ")
    assert last.startswith("Nothing is learnt yet")
    assert "steps/s" in printed
    assert "\r" not in printed


@pytest.mark.parametrize("place", ["terminal", "notebook"])
def test_progress_is_one_live_line_in_a_terminal_or_a_notebook(place, capsys, monkeypatch):
    if place == "terminal":
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    else:
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    idle().fit(40)
    _, first, *_, last = capsys.readouterr().out.split("\r")
    assert " 4/40 " in first
    assert "left" in first
    assert "━ 40/40 " in last
    assert last.endswith("\n")
