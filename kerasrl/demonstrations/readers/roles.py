"""Which column of a log is which: as the user says, or else by its name."""

from collections.abc import Callable, Mapping
from typing import Any

from kerasrl.demonstrations.columns import OBSERVATION, by_index, family, plain
from kerasrl.errors import DemonstrationsError, SettingsError, did_you_mean

_COUNTS = ("", "_id", "_index", "_idx", "_number", "_num", "_no", "_nr", "id")
# Where a file has several names for one role, the first here is taken.
_NAMES = {
    "action": ["action", "actions", "act"],
    "reward": ["reward", "rewards", "rew"],
    "episode": [a + b for a in ("episode", "ep", "trajectory", "traj", "trial") for b in _COUNTS],
    "step": [a + b for a in ("step", "timestep", "time_step") for b in _COUNTS],
    "done": ["done", "dones", "is_done", "episode_end"],
    "terminated": ["terminated", "is_terminated", "termination", "terminations"],
    "terminal": ["terminal", "terminals", "is_terminal"],
    "truncated": ["truncated", "is_truncated", "truncation", "truncations", "timeout", "timeouts"],
    "start": ["episode_start", "episode_starts", "is_first"],
    "time": ["timestamp", "time_stamp", "datetime", "date_time", "time", "date", "t"],
    "mask": [],
}
_STEMS = {"action": _NAMES["action"], "mask": ["action_mask", "action_masks"]}
_OBSERVATION_STEMS = ("obs", "observation", "observations", "state")
_BOOKKEEPING = {
    *(name for names in _NAMES.values() for name in names),
    *("index", "row", "id", "unnamed_0", "frame", "seed", "elapsed", "time_s", "time_ms"),
    *("return", "returns", "total_reward", "cumulative_reward", "cum_reward", "global_step"),
}
_BOOKKEEPING_PREFIXES = ("next_", "episode_", "reward_", "action_", "info_", "timestamp_")
_SEVERAL_COLUMNS = ("action", "mask")


class Roles:
    def __init__(self, columns: Mapping[str, Any]) -> None:
        try:
            self._given = {
                key: [names] if isinstance(names, str) else [name.strip() for name in names]
                for key, names in columns.items()
            }
        except AttributeError, TypeError:
            raise SettingsError(
                f"columns must map names to columns, as in {{'pose': ['x', 'y']}}, not {columns!r}."
            ) from None
        for key in self._given:
            if not isinstance(key, str) or key.rpartition(".")[0] in self._given:
                raise SettingsError(f"columns can't have the key {key!r} beside {list(columns)}.")

    def score(self, row: list[str]) -> int:
        """More for each cell that names a role; 0 if the action needs a name and has none."""
        given = {plain(name) for names in self._given.values() for name in names}
        if "action" not in self._given and not _by_name("action", row):
            return 0
        return 1 + sum(plain(cell) in given or plain(cell) in _BOOKKEEPING for cell in row)

    def assign(
        self, names: list[str], is_numeric: Callable[[str], bool]
    ) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """The columns of each part of the observation, and of each other role that has any."""
        given = {
            key: [found for name in wanted for found in _find(name, names)]
            for key, wanted in self._given.items()
        }
        free = [name for name in names if not any(name in taken for taken in given.values())]
        roles = {
            role: given.pop(role) if role in given else _by_name(role, free) for role in _NAMES
        }
        for role, found in roles.items():
            if len(found) > 1 and role not in _SEVERAL_COLUMNS:
                raise DemonstrationsError(
                    f"{' and '.join(found)} could each be the {role}. Choose with "
                    f"columns={{{role!r}: {found[0]!r}}}."
                )
        free = [name for name in free if not any(name in taken for taken in roles.values())]
        if "obs" in given and len(given) == 1:
            given = {OBSERVATION: given["obs"]}
        parts = given or {OBSERVATION: _observed([name for name in free if is_numeric(name)])}
        for key, found in {**parts, "action": roles["action"]}.items():
            if not found:
                raise DemonstrationsError(
                    f"No column of numbers is left for the {key}, among {', '.join(names)}. Name "
                    f"them with columns={{{key!r}: [...]}}."
                )
        return parts, {role: found for role, found in roles.items() if found}


def following(observed: list[str], names: list[str]) -> dict[str, str | None]:
    """For each of `observed`, the column with its value after the step: next_x or x_next."""
    by_family = {family(name): name for name in reversed(names)}

    def after(name: str) -> str | None:
        stem, index = family(name)
        wanted = [(f"next_{stem}", index), (f"{stem}_next", index), (f"{plain(name)}_next", ())]
        return next((by_family[x] for x in wanted if x in by_family), None)

    return {name: after(name) for name in observed}


def _by_name(role: str, names: list[str]) -> list[str]:
    for spelling in _NAMES[role]:
        if found := [name for name in names if plain(name) == spelling]:
            return found[:1] if role == "time" else found
    if found := [name for name in names if family(name)[0] in _STEMS.get(role, ())]:
        return by_index(found)
    if role != "action":
        return []
    parts = [name for name in names if plain(name).startswith(("action_", "act_"))]
    return [name for name in parts if family(name)[0] not in _STEMS["mask"]]


def _observed(names: list[str]) -> list[str]:
    """Those named as observations if any are, and otherwise all that aren't bookkeeping."""
    names = [
        name
        for name in names
        if plain(name) not in _BOOKKEEPING
        and not plain(name).startswith(_BOOKKEEPING_PREFIXES)
        and not family(name)[0].endswith("_next")
    ]
    for stem in _OBSERVATION_STEMS:
        found = [name for name in names if family(name)[0] == stem and family(name)[1]]
        if found:
            return by_index(found)
    prefixed = [name for name in names if plain(name).startswith(("obs_", "observation_"))]
    return by_index(prefixed or names)


def _find(wanted: str, names: list[str]) -> list[str]:
    """That column, or the numbered ones that share that name."""
    if wanted in names:
        return [wanted]
    if len(same := [name for name in names if plain(name) == plain(wanted)]) == 1:
        return same
    if not same and (numbered := [name for name in names if family(name)[0] == plain(wanted)]):
        return by_index(numbered)
    raise DemonstrationsError(
        f"There is no column {wanted!r} among {', '.join(names)}.{did_you_mean(wanted, names)}"
    )
