"""`Demonstrations`: recorded episodes, with their spaces and who or what played them."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from kerasrl.checkpoint import file
from kerasrl.collection.source import opened
from kerasrl.collection.spaces import describe_space, outline, rebuild_space
from kerasrl.demonstrations import pong, recording
from kerasrl.demonstrations.episodes import Episodes, concatenate, from_flat_arrays
from kerasrl.errors import DemonstrationsError, FileError, did_you_mean
from kerasrl.settings import shipped
from kerasrl.settings.config import count


@dataclass(frozen=True, eq=False, repr=False)
class Demonstrations:
    """Episodes to learn from. `len()` and slices count episodes, and `+` joins."""

    episodes: Episodes
    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any] | None = None
    env_id: str | None = None
    player: str = "unknown"
    source: str | None = None  # what `load` was given, while these are exactly its contents

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> "Demonstrations":
        """Reads a file, every demonstration file in a folder, or a shipped name."""
        path, names = Path(source).expanduser(), shipped.demonstrations()
        paths = [path] if path.is_file() else sorted(path.glob("[!.]*.h5"))
        if path.is_dir():
            paths = [p for p in paths if p.name not in ("checkpoint.h5", "best.h5")]
        if not paths and str(source) not in names:
            raise FileError(
                f"{source} isn't a file, a folder of .h5 files or the name of shipped "
                f"demonstrations ({', '.join(names)}).{did_you_mean(str(source), names)}"
            )
        if not paths and not names[str(source)].exists():
            print(f"Recording {pong.GAMES} scripted games into {names['pong']}", file=sys.stderr)
            options: dict[str, Any] = {"player": pong.PLAYER, "history": pong.HISTORY}
            cls.record(pong.ENV, pong.PongPlayer(), pong.GAMES, 0, **options).save(names["pong"])
        parts = [
            cls.from_state(file.read(p, file.DEMONSTRATIONS)) for p in paths or [names[str(source)]]
        ]
        return replace(_joined(parts), source=str(source))

    @classmethod
    def record(
        cls,
        env: Any,
        policy: Any,
        episodes: int,
        seed: int | None = None,
        *,
        player: str | None = None,
        max_steps: int = 30_000,
        history: int = 1,
    ) -> "Demonstrations":
        """Plays `policy`, an agent or a function from an observation to an action.

        With an agent, `env` may be None for the agent's own. `max_steps` cuts an episode that has
        no time limit. With `history`, a function is shown that many observations, oldest first.
        """
        # The window of `agent.policy()` must start anew with each episode, so the agent plays.
        policy = getattr(policy, "windowed_agent", policy)
        is_agent = hasattr(policy, "choose_actions")
        if not (is_agent or callable(policy)):
            raise DemonstrationsError(f"policy must be an agent or a function, not {policy!r}.")
        history = policy.settings.history if is_agent else count("history", history, minimum=1)
        with policy.playground(env) if is_agent else opened(env) as (stepper, time_limit):
            act = policy.choose_actions if is_agent else recording.batched(policy, stepper)
            recorded = recording.record(
                stepper, act, episodes, seed, time_limit or max_steps, history
            )
        name = getattr(policy, "__name__", type(policy).__name__)
        player = player or (f"a {name} agent" if is_agent else f"a script ({name})")
        return cls(recorded, stepper.layout.space, stepper.action_space, stepper.name, player)

    @classmethod
    def from_arrays(
        cls,
        observations: Any,
        actions: Any,
        rewards: Any,
        terminated: Any,
        truncated: Any = None,
        *,
        masks: Any = None,
        player: str = "unknown",
    ) -> "Demonstrations":
        """From arrays with a row for each step, episodes laid end to end.

        A row has the observation before its action, and the reward and end flags after it.
        `observations` may also have each episode's last one, as a further row. `rewards` may be
        None: such steps teach only which action to take.
        """
        made = from_flat_arrays(observations, actions, rewards, terminated, truncated, masks)
        return cls(*made, player=player)

    def save(self, path: str | os.PathLike[str]) -> None:
        file.write(Path(path).expanduser(), file.DEMONSTRATIONS, self.get_state())

    @property
    def steps(self) -> int:
        return len(self.episodes.actions)

    @property
    def returns(self) -> np.ndarray:
        """Each episode's sum of rewards; NaN where rewards weren't recorded."""
        lengths = self.episodes.lengths
        return np.add.reduceat(self.episodes.rewards, lengths.cumsum() - lengths)

    def __len__(self) -> int:
        return len(self.episodes.lengths)

    def __getitem__(self, which: Any) -> "Demonstrations":
        """An index, a slice, or an array of indices or booleans."""
        indices = np.atleast_1d(np.arange(len(self))[which])
        if not len(indices):
            raise DemonstrationsError(f"{which} selects none of the {len(self)} episodes.")
        return replace(self, episodes=self.episodes.pick(indices), source=None)

    def __iter__(self) -> Iterator["Demonstrations"]:
        return (self[index] for index in range(len(self)))

    def __add__(self, other: "Demonstrations") -> "Demonstrations":
        return _joined([self, other])

    def __repr__(self) -> str:
        return (
            f"<{len(self)} episodes of {self.env_id or 'an unnamed environment'}, {self.steps:,} "
            f"steps, mean return {self.returns.mean():.1f}, played by {self.player}>"
        )

    def get_state(self) -> dict[str, Any]:
        return {
            "episodes": self.episodes._asdict(),
            "observation_space": describe_space(self.observation_space),
            "action_space": self.action_space and describe_space(self.action_space),
            "env_id": self.env_id,
            "player": self.player,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Demonstrations":
        return cls(
            Episodes(**state["episodes"]),
            rebuild_space(state["observation_space"]),
            state["action_space"] and rebuild_space(state["action_space"]),
            state["env_id"],
            state["player"],
        )


def _joined(parts: list[Demonstrations]) -> Demonstrations:
    first = parts[0]
    for part in parts[1:]:
        if (
            outline(part.observation_space) != outline(first.observation_space)
            or part.episodes.actions.shape[1:] != first.episodes.actions.shape[1:]
            or len({part.env_id, first.env_id} - {None}) > 1
        ):
            raise DemonstrationsError(f"{first} and {part} are of different environments.")
    return replace(
        first,
        episodes=concatenate([part.episodes for part in parts]),
        player="; ".join(dict.fromkeys(part.player for part in parts)),
        source=None,
    )
