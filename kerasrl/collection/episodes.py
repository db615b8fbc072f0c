"""Returns and lengths of episodes: counted while training, and played for evaluation."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kerasrl.collection.history import Window
from kerasrl.collection.spaces import Frames
from kerasrl.collection.stepper import Step, Stepper
from kerasrl.settings.config import count

_RECENT_EPISODES = 20


class Episode(NamedTuple):
    total_reward: float
    length: int


class EpisodeTally:
    """Each stream's open episode, and the latest finished ones."""

    def __init__(self, n: int) -> None:
        self.returns, self.lengths = np.zeros(n), np.zeros(n, np.int64)
        self.finished = 0
        self._recent: deque[Episode] = deque(maxlen=_RECENT_EPISODES)

    def add(self, step: Step) -> list[Episode]:
        """Returns the episodes that the step ended, in the order of `step.ended`."""
        if step.stepped is None:
            self.returns += step.reward
            self.lengths += 1
        else:
            self.returns[step.stepped] += step.reward[step.stepped]
            self.lengths[step.stepped] += 1
            if step.lost:
                self.discard(step.lost)
        if not step.ended:
            return []
        episodes = [Episode(float(self.returns[s]), int(self.lengths[s])) for s in step.ended]
        self.discard(step.ended)
        self.finished += len(episodes)
        self._recent.extend(episodes)
        return episodes

    def discard(self, streams: Sequence[int]) -> None:
        self.returns[list(streams)] = self.lengths[list(streams)] = 0

    def metrics(self) -> dict[str, float]:
        mean_return, mean_length = np.mean(self._recent or [(np.nan, np.nan)], axis=0).tolist()
        return {"episodes": self.finished, "mean_return": mean_return, "mean_length": mean_length}

    def get_state(self) -> dict[str, Any]:
        return {
            "returns": self.returns,
            "lengths": self.lengths,
            "finished": self.finished,
            "recent": list(self._recent),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        if len(state["returns"]) == len(self.returns):
            self.returns, self.lengths = state["returns"], state["lengths"]
        self.finished = state["finished"]
        self._recent.extend(Episode(*episode) for episode in state["recent"])


@dataclass(frozen=True)
class EvaluationResult:
    returns: np.ndarray
    lengths: np.ndarray
    statistics: dict[str, float] = field(default_factory=dict)  # of a pass over held-out data

    @property
    def mean_return(self) -> float:
        return float(self.returns.mean())

    @property
    def std_return(self) -> float:
        return float(self.returns.std())

    def __repr__(self) -> str:
        if self.statistics:
            return f"{self.mean_return:.4g} in one pass of {self.lengths[0]:,} held-out steps"
        return f"{self.mean_return:.1f} +/- {self.std_return:.1f} over {len(self.returns)} episodes"


class Played(NamedTuple):
    """One step of play. Only `streams` count; `finished` has the episodes that it completed."""

    frames: Frames
    actions: np.ndarray
    step: Step
    streams: np.ndarray
    finished: dict[int, Episode]


def play(
    stepper: Stepper,
    policy: Callable[[Frames], np.ndarray],
    episodes: int,
    seed: int | None,
    max_steps: int,
    history: int = 1,
) -> Iterator[Played]:
    """Plays exactly `episodes` episodes, cutting any that reaches `max_steps`.

    Each stream has its share fixed beforehand; taking the first to finish would favour short ones.
    """
    episodes = count("episodes", episodes, minimum=1)
    generator = np.random.default_rng(None if seed is None else count("seed", seed))
    owed = np.bincount(np.arange(episodes) % stepper.n, minlength=stepper.n)
    n_cut = 0
    while owed.any():
        # A stream whose episode is cut sits out until all can be reset together.
        stepper.reset(int(generator.integers(2**62)))
        tally, playing = EpisodeTally(stepper.n), owed > 0
        window = Window(history)
        began: Sequence[int] = ()
        for idle in np.flatnonzero(~playing):
            stepper.retire(int(idle))
        while playing.any():
            frames = stepper.frames
            actions = policy(window.push(frames, began))
            step = stepper.step(actions)
            began = step.began
            streams = np.arange(stepper.n) if step.stepped is None else step.stepped
            streams = streams[playing[streams]]
            ended = zip(step.ended, tally.add(step), strict=True)
            finished = {stream: episode for stream, episode in ended if playing[stream]}
            cut = streams[tally.lengths[streams] >= max_steps].tolist()
            finished |= {stream: Episode(float(tally.returns[stream]), max_steps) for stream in cut}
            n_cut += len(cut)
            for stream in finished:
                owed[stream] -= 1
                if stream in cut or not owed[stream]:
                    playing[stream] = False
                    stepper.retire(stream)
            yield Played(frames, actions, step, streams, finished)
    if n_cut:
        warnings.warn(
            f"Episodes of {stepper.name} hadn't ended after {max_steps:,} steps, and were cut. "
            "Give it a time limit, or raise eval_max_steps (max_steps when recording).",
            stacklevel=2,
        )


def evaluate(
    stepper: Stepper,
    policy: Callable[[Frames], np.ndarray],
    episodes: int,
    seed: int | None,
    max_steps: int,
    history: int = 1,
) -> EvaluationResult:
    """A pass over held-out data is the same each time, so it is played once, and whole."""
    episodes, steps = count("episodes", episodes, minimum=1), stepper.pass_steps
    limit = max_steps if steps is None else steps + 1
    policy = stepper.holders[0].hastened(policy) if steps else policy
    played = play(stepper, policy, 1 if steps else episodes, seed, limit, history)
    finished = [episode for one in played for episode in one.finished.values()]
    returns, lengths = (np.resize(x, episodes) for x in zip(*finished, strict=True))
    return EvaluationResult(returns, lengths, stepper.holders[0].statistics() if steps else {})
