"""People's own logs: a row for each step, with the observation before it and the reward after."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kerasrl.demonstrations.columns import OBSERVATION, SPARE, Columns
from kerasrl.demonstrations.readers.ends import flagged_ends
from kerasrl.demonstrations.readers.reading import Reading, assemble, rows_of
from kerasrl.demonstrations.readers.roles import Roles, following
from kerasrl.demonstrations.readers.table import Table
from kerasrl.errors import DemonstrationsError, SettingsError

type Found = dict[str, list[str]]
_FLAGS = {"terminated": "terminated", "terminal": "terminals", "truncated": "truncated"}
_FLAGS |= {"done": "done"}
_LETTERS = dict.fromkeys("TtYy", "true") | dict.fromkeys("FfNn", "false")


def read(path: Path, columns: Mapping[str, Any], labels: Mapping[Any, Any]) -> Reading:
    chooser = Roles(columns)
    table = Table(path, chooser.score)
    parts, roles = chooser.assign(table.names, table.is_numeric)
    notes = _put_in_order(table, roles)
    flags = {key: _flag(table, roles[role][0]) for role, key in _FLAGS.items() if role in roles}
    if (breaks := _breaks(table, roles, flags)) is not None:
        flags["breaks"] = breaks

    observed = [name for names in parts.values() for name in names]
    after = following(observed, table.names)
    has_next = all(x and table.is_complete(x) for x in after.values())
    used = parts | roles | ({"next": [str(x) for x in after.values()]} if has_next else {})
    left_out = [name for name in table.names if not any(name in x for x in used.values())]
    spare = left_out + [x for role in ("step", "mask") for x in used.get(role, [])]
    spare = [x for x in spare if table.is_numeric(x)]
    spare = [x for x in spare if list(parts) == [OBSERVATION] and table.is_complete(x)]

    observations = _observations(table, parts)
    spare_values = _matrix(table, spare) if spare else None
    is_step = _steps(table, roles, flags)
    steps, table.cells = np.flatnonzero(is_step), table.cells[is_step]
    ends = flagged_ends(len(steps), **{key: flag[steps] for key, flag in flags.items()})
    last_steps = steps[ends.last_steps]
    has_last = np.append(~is_step, False)[last_steps + 1]
    last = rows_of(observations, last_steps + has_last)
    if has_next:
        renamed = {key: [str(after[name]) for name in names] for key, names in parts.items()}
        last, has_last = rows_of(_observations(table, renamed), ends.last_steps), has_last | True

    reading = assemble(
        "CSV",
        rows_of(observations, steps),
        _actions(table, roles["action"], labels),
        table.numbers(roles["reward"][0], blank=np.nan) if "reward" in roles else None,
        ends,
        last,
        _matrix(table, roles["mask"]) if "mask" in roles else None,
    )
    reading.episodes.has_last_observation[:] = has_last
    if spare_values is not None:
        rows = np.insert(steps, ends.last_steps + 1, last_steps + (has_last & (not has_next)))
        reading.episodes.frames[SPARE] = spare_values[rows]
    return reading._replace(columns=Columns(used, table.unnamed + left_out, spare)).noting(*notes)


def _matrix(table: Table, names: list[str]) -> np.ndarray:
    return np.stack([table.numbers(name) for name in names], axis=1)


def _observations(table: Table, parts: Found) -> Any:
    if list(parts) == [OBSERVATION]:
        return _matrix(table, parts[OBSERVATION])
    nested: dict[str, Any] = {}
    for key, names in parts.items():
        *outer, inner = key.split(".")
        level = nested
        for name in outer:
            level = level.setdefault(name, {})
        level[inner] = _matrix(table, names)
    return nested


def _flag(table: Table, name: str) -> np.ndarray:
    if table.cells[name].dtype.kind == "O":  # elsewhere, such a letter may be a label
        table.cells[name] = table.cells[name].replace(_LETTERS)
    values = table.numbers(name, blank=0)
    if (is_wrong := ~np.isin(values, (0, 1))).any():
        table.refuse(name, is_wrong, f"is {values[is_wrong][0]:g}, not true or false")
    return values.astype(bool)


def _episode_ids(table: Table, roles: Found) -> np.ndarray:
    """Numbered in order of appearance. A blank cell goes on with the episode above."""
    if "episode" not in roles:
        return np.zeros(len(table.cells), int)
    return np.asarray(pd.factorize(table.cells[roles["episode"][0]].ffill())[0])


def _put_in_order(table: Table, roles: Found) -> list[str]:
    """Sorts rows that are newest first, or of episodes played side by side. Returns notes."""
    if (time := roles.pop("time", None)) and _is_newest_first(table.cells[time[0]]):
        table.cells = table.cells[::-1]
        return [f"By {time[0]}, the rows are newest first, so they are read from the bottom up."]
    if "step" in roles and table.is_complete(roles["step"][0]):
        ids, steps = _episode_ids(table, roles), table.numbers(roles["step"][0])
        order = np.lexsort((steps, ids))
        strides = np.diff(steps[order])[np.diff(ids[order]) == 0]
        if (strides == 1).all() and (np.diff(order) != 1).any():
            table.cells = table.cells.iloc[order]
            return ["The rows are put in order of episode and step."]
    return []


def _is_newest_first(stamps: pd.Series) -> bool:
    stamps = stamps.dropna().iloc[:: max(1, len(stamps) // 1_000)]
    if stamps.dtype.kind != "O":  # small numbers may be a countdown, and not seconds since 1970
        return bool(stamps.min() > 1e9 and stamps.is_monotonic_decreasing and stamps.nunique() > 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the format that pandas settles on
        readings = [
            pd.to_datetime(stamps, errors="coerce", dayfirst=x, utc=True) for x in (False, True)
        ]
    ordered = [times for times in readings if times.notna().all()]
    return any(times.is_monotonic_decreasing for times in ordered) and not any(
        times.is_monotonic_increasing for times in ordered
    )


def _breaks(table: Table, roles: Found, flags: dict[str, np.ndarray]) -> np.ndarray | None:
    """The rows that another episode follows, going by anything but the end flags."""
    if not roles.keys() & {"episode", "step", "start"}:
        return None
    ids = _episode_ids(table, roles)
    is_new = np.diff(ids) != 0
    if "start" in roles:
        is_new |= _flag(table, roles["start"][0])[1:]
    is_counted = "step" in roles and table.is_complete(roles["step"][0])
    if is_counted:
        steps = table.numbers(roles["step"][0])
        is_new |= (np.diff(steps) < 0) & (steps[1:] == steps.min())
    if "episode" in roles:
        name, is_flagged = roles["episode"][0], np.any([ids < -1, *flags.values()], axis=0)[:-1]
        has_action = table.cells[roles["action"][0]].notna().to_numpy()[1:]
        if (is_early := is_flagged & ~is_new & has_action).any():
            table.refuse(name, is_early, "is marked as ended, but goes on in the next row")
        is_back = is_new & (ids[1:] <= np.maximum.accumulate(ids)[:-1]) & ~is_flagged
        if is_counted:  # a second run, whose episodes are numbered anew
            is_back &= steps[1:] != steps.min()
        if is_back.any():
            problem = (
                "returns to an earlier value. Sort the rows by episode, give each episode its own "
                "number, or add a column that counts each episode's steps"
            )
            table.refuse(name, np.append(False, is_back), problem)
    return np.append(is_new, True) if is_new.any() or "episode" in roles else None


def _steps(table: Table, roles: Found, flags: dict[str, np.ndarray]) -> np.ndarray:
    """Which rows are steps. One with no action or reward holds an episode's last observation."""
    is_blank = table.cells[roles["action"] + roles.get("reward", [])].isna().all(axis=1).to_numpy()
    rows = np.flatnonzero(is_blank[1:]) + 1
    is_end = np.any([np.arange(len(is_blank)) == len(is_blank) - 1, *flags.values()], axis=0)
    is_start = flags.get("breaks", np.zeros_like(is_end))[rows - 1]
    rows = rows[(is_end[rows] | is_end[rows - 1]) & ~is_blank[rows - 1] & ~is_start]
    for flag in flags.values():
        flag[rows - 1] |= flag[rows]
    return ~np.isin(np.arange(len(is_blank)), rows)


def _actions(table: Table, names: list[str], labels: Mapping[Any, Any]) -> np.ndarray:
    if not isinstance(labels, Mapping):
        raise SettingsError(f"actions must map labels to actions, as in {{'open': 0}}: {labels!r}.")
    known = {_label(label): action for label, action in labels.items()}
    columns = []
    for name in names:
        codes, distinct = pd.factorize(table.cells[name])
        if table.is_numeric(name) and not (known and known.keys() & set(map(_label, distinct))):
            columns.append(table.numbers(name))
            continue
        if (codes < 0).any():
            table.refuse(name, codes < 0, "is blank")
        if missing := [label for label in distinct if _label(label) not in known]:
            every = list(dict.fromkeys(map(_label, distinct)))
            example = ", ".join(f"{label!r}: N" for label in every[:20])
            problem = (
                f"is {missing[0]!r}. Say which action each label is, as in "
                f"Demonstrations.load(..., actions={{{example}}}), or --actions LABEL=N"
            )
            table.refuse(name, codes == list(distinct).index(missing[0]), problem)
        try:
            columns.append(np.array([known[_label(label)] for label in distinct], float)[codes])
        except TypeError, ValueError:
            raise DemonstrationsError(f"actions must map to numbers, unlike {labels}.") from None
    actions = np.column_stack(columns)
    is_whole = not (actions % 1).any() and np.abs(actions).max() < 2**53
    return actions.astype(np.int64) if is_whole else actions


def _label(label: object) -> str:
    return str(label).strip().casefold().removesuffix(".0")
