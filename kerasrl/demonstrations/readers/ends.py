"""Where episodes end, and how. An end is terminal only where a file marks that reliably."""

from typing import NamedTuple

import numpy as np

from kerasrl.demonstrations.episodes import Episodes
from kerasrl.errors import SettingsError
from kerasrl.settings.config import count

_ADVICE = "If you know, pass time_limit= or terminal=True."


class Ends(NamedTuple):
    """An entry for each episode. With neither flag, how it ended is unknown."""

    last_steps: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    notes: tuple[str, ...] = ()


def unknown_ends(last_steps: np.ndarray, reason: str, truncated: np.ndarray | None = None) -> Ends:
    never = np.zeros(len(last_steps), bool)
    truncated = never.copy() if truncated is None else truncated
    note = f"{reason}, so no end is taken as terminal. {_ADVICE}"
    return Ends(last_steps, never, truncated, () if truncated.all() else (note,))


def flagged_ends(
    steps: int,
    *,
    terminated: np.ndarray | None = None,
    terminals: np.ndarray | None = None,
    truncated: np.ndarray | None = None,
    done: np.ndarray | None = None,
    breaks: np.ndarray | None = None,
) -> Ends:
    """From whichever of these flags a file has for each step.

    `terminated` has Gymnasium's meaning. `terminals` is older, and some writers set it at time
    limits too. `breaks` marks last steps without saying why they are last.
    """
    given = [x for x in (terminated, terminals, truncated, done, breaks) if x is not None]
    is_last = np.logical_or.reduce([np.zeros(steps, bool), *given])
    is_last[-1] = True
    last = np.flatnonzero(is_last)
    if not given:
        ends = unknown_ends(last, "Nothing says why the recording ended")
        note = "Nothing marks where episodes end, so all steps are taken as one."
        return ends._replace(notes=(note, *ends.notes))
    terminal = terminals if terminated is None else terminated
    if terminal is None and truncated is None:
        if done is None:
            return unknown_ends(last, "Nothing says why the episodes ended")
        return unknown_ends(last, "`done` may be a time limit", truncated=~done[last])
    if terminal is None:
        assert truncated is not None
        if done is None:
            return unknown_ends(last, "Only time limits are marked", truncated=truncated[last])
        terminal = done & ~truncated
    ended = terminal[last]
    if terminated is None and truncated is not None:
        ended &= ~truncated[last]
    elif terminated is None and done is None:
        lengths = np.diff(last, prepend=-1)
        if np.count_nonzero(doubted := ended & (lengths == lengths.max())) > 1:
            note = (
                f"No time limits are marked, and several episodes end after exactly "
                f"{lengths.max():,} steps, so those ends aren't taken as terminal. {_ADVICE}"
            )
            return Ends(last, ended & ~doubted, ~ended, (note,))
    return Ends(last, ended, ~ended)


def settled(
    episodes: Episodes, notes: tuple[str, ...], terminal: bool, time_limit: int | None
) -> tuple[Episodes, tuple[str, ...]]:
    """With unknown ends as the user says they are."""
    if not isinstance(terminal, bool):
        raise SettingsError(f"terminal must be True or False, not {terminal!r}.")
    if terminal and time_limit is not None:
        raise SettingsError("Pass terminal=True or time_limit=, not both.")
    limit = np.inf if time_limit is None else count("time_limit", time_limit, minimum=1)
    unknown, is_early = episodes.has_unknown_end, episodes.lengths < limit
    if not unknown.any() or not (terminal or time_limit):
        return episodes, notes
    episodes = episodes._replace(
        terminated=episodes.terminated | (unknown & is_early),
        truncated=episodes.truncated | (unknown & ~is_early),
    )
    when = "" if terminal else f" before {limit:,} steps"
    said = f"As you said, ends that the file doesn't explain are terminal{when}."
    return episodes, (*(note for note in notes if not note.endswith(_ADVICE)), said)
