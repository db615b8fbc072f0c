"""`Demonstrations`: recorded episodes, with their spaces and who or what played them."""

import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from kerasrl.checkpoint import damage, file
from kerasrl.collection.source import opened
from kerasrl.collection.spaces import Layout, describe_space, rebuild_space
from kerasrl.collection.stepper import Stepper
from kerasrl.demonstrations import pong, recording, rules, sources, to_minari
from kerasrl.demonstrations.columns import Columns
from kerasrl.demonstrations.episodes import Episodes, from_flat_arrays
from kerasrl.demonstrations.joining import joined
from kerasrl.demonstrations.readers import recognition
from kerasrl.demonstrations.readers.ends import settled
from kerasrl.demonstrations.readers.reading import UnknownFormatError
from kerasrl.errors import DemonstrationsError, SettingsError
from kerasrl.settings.config import count

_OUR_FORMAT = "kerasrl"


@dataclass(frozen=True, eq=False, repr=False)
class Demonstrations:
    """Episodes to learn from. `len()` and slices count episodes, and `+` joins."""

    episodes: Episodes
    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any] | None = None
    env_id: str | None = None
    player: str = "unknown"
    source: str | None = None  # what `load` was given, while these are exactly its contents
    format: str | None = None  # of that file
    notes: tuple[str, ...] = ()  # what had to be assumed in reading it
    columns: Columns | None = None  # if it was a table

    @classmethod
    def load(
        cls,
        source: str | os.PathLike[str],
        *,
        columns: Mapping[str, str | Sequence[str]] | None = None,
        actions: Mapping[Any, Any] | None = None,
        terminal: bool = False,
        time_limit: int | None = None,
    ) -> Demonstrations:
        """Reads a file, every such file in a folder, a local Minari dataset or a shipped name.

        For a CSV file, `columns` says which columns are what, and `actions` what labels stand for.
        Ends that a file doesn't explain are terminal with `terminal=True`, or if they come before
        `time_limit` steps. See docs/demonstration-files.md.
        """
        paths = sources.candidates(source) or [sources.named(source)]
        if str(source) == "pong" and not paths[0].exists():
            print(f"Recording {pong.GAMES} scripted games into {paths[0]}", file=sys.stderr)
            options: dict[str, Any] = {"player": pong.PLAYER, "history": pong.HISTORY}
            cls.record(pong.ENV, pong.PongPlayer(), pong.GAMES, 0, **options).save(paths[0])
        parts, skipped = [], {}
        for path in paths:
            try:
                part = cls._read(path, columns, actions)
            except UnknownFormatError as error:
                skipped[f"{path} holds no demonstrations, and is left out."] = error
            else:
                parts.append(part._settled(terminal, time_limit))
        if not parts:
            raise next(iter(skipped.values()))
        if (columns or actions) and not any(part.format == "CSV" for part in parts):
            raise SettingsError(f"columns= and actions= are for CSV files, unlike {source}.")
        for note in skipped:
            warnings.warn(note, stacklevel=2)
        demos = joined(parts)
        return replace(demos, source=str(source), notes=(*demos.notes, *skipped))

    @classmethod
    def _read(cls, path: Path, columns: Any, actions: Any) -> Demonstrations:
        if reading := recognition.read(path, columns, actions):
            return cls(**reading._asdict(), source=str(path))
        return replace(read_own_format(path), source=str(path), format=_OUR_FORMAT)

    def _settled(self, terminal: bool, time_limit: int | None) -> Demonstrations:
        episodes, notes = settled(self.episodes, self.notes, terminal, time_limit)
        if self.format != _OUR_FORMAT:
            # An end that may be terminal can't be bootstrapped from, even if it was seen.
            is_usable = episodes.has_last_observation & ~episodes.has_unknown_end
            episodes = episodes._replace(has_last_observation=is_usable)
        return replace(self, episodes=episodes, notes=notes)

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
    ) -> Demonstrations:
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
    def from_rule(
        cls, env: Any, rule: rules.Rule, episodes: int = 32, seed: int | None = None
    ) -> Demonstrations:
        """Trades a market by `rule`, a function from its frame to each bar's position or weights.

        An agent given `demos=rule` does this in its own training split.
        """
        with nullcontext((env, None)) if isinstance(env, Stepper) else opened(env) as (stepper, _):
            policy = rules.policy_of(rule, stepper)
            recorded = recording.record(stepper, policy, episodes, seed, sys.maxsize, history=1)
        player = f"a script ({rules.name_of(rule)})"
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
    ) -> Demonstrations:
        """From arrays with a row for each step, episodes laid end to end.

        A row has the observation before its action, and the reward and end flags after it.
        `observations` may also have each episode's last one, as a further row. `rewards` may be
        None: such steps teach only which action to take.
        """
        made = from_flat_arrays(observations, actions, rewards, terminated, truncated, masks)
        return cls(*made, player=player)

    def save(self, path: str | os.PathLike[str]) -> None:
        file.write(file.demonstrations_name(path), file.DEMONSTRATIONS, self.get_state())

    def save_minari(self, target: str | os.PathLike[str], env: Any = None) -> Path:
        """Writes a Minari dataset, and returns its folder.

        `target` is a new folder, or an id such as "lander/mine-v0" for Minari's local datasets.
        `env` gives the spaces, if these demonstrations don't know them.
        """
        return to_minari.write(self, target, env)

    def best(self, episodes: int | None = None, *, share: float | None = None) -> Demonstrations:
        """That many episodes with the highest returns, or that share of all, in their own order."""
        if (episodes is None) == (share is None):
            raise SettingsError("Pass a number of episodes or a share: best(10), best(share=0.1).")
        if share is not None:
            if not 0 < share <= 1:
                raise SettingsError(f"share must be above 0 and at most 1, not {share}.")
            episodes = max(1, round(share * len(self)))
        returns = self.returns
        if np.isnan(returns).all():
            raise DemonstrationsError("No episode has all of its rewards, so none is best.")
        ranked = np.argsort(-returns, kind="stable")[: count("episodes", episodes, minimum=1)]
        return self[np.sort(ranked[~np.isnan(returns[ranked])])]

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

    def __getitem__(self, which: Any) -> Demonstrations:
        """An index, a slice, or an array of indices or booleans."""
        indices = np.atleast_1d(np.arange(len(self))[which])
        if not len(indices):
            raise DemonstrationsError(f"{which} selects none of the {len(self)} episodes.")
        return replace(self, episodes=self.episodes.pick(indices), source=None)

    def __iter__(self) -> Iterator[Demonstrations]:
        return (self[index] for index in range(len(self)))

    def __add__(self, other: Demonstrations) -> Demonstrations:
        return joined([self, other])

    def __repr__(self) -> str:
        known = self.returns[~np.isnan(self.returns)]
        score = f"mean return {known.mean():.1f}" if len(known) else "no returns"
        return (
            f"<{len(self)} episodes of {self.env_id or 'an unnamed environment'}, {self.steps:,} "
            f"steps, {score}, played by {self.player}>"
        )

    def get_state(self) -> dict[str, Any]:
        return {
            "episodes": self.episodes._asdict(),
            "observation_space": describe_space(self.observation_space),
            "action_space": self.action_space and describe_space(self.action_space),
            "env_id": self.env_id,
            "player": self.player,
            "notes": self.notes,
            "columns": self.columns and self.columns._asdict(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Demonstrations:
        """Raises ValueError, or the like, if the state doesn't hold together."""
        demos = cls(
            Episodes(**state["episodes"]),
            rebuild_space(state["observation_space"]),
            None if state["action_space"] is None else rebuild_space(state["action_space"]),
            state["env_id"],
            state["player"],
            notes=tuple(state.get("notes", ())),
            columns=Columns(**state["columns"]) if state.get("columns") else None,
        )
        demos.episodes.check(Layout(demos.observation_space))
        env_id = "" if demos.env_id is None else demos.env_id
        if not all(isinstance(text, str) for text in (env_id, demos.player, *demos.notes)):
            raise ValueError("its environment, player and notes aren't all text")
        return demos


def read_own_format(path: Path) -> Demonstrations:
    with damage.reading(path):
        return Demonstrations.from_state(file.read(path, file.DEMONSTRATIONS))
