"""Which action the keys that are down stand for."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from kerasrl.collection.actions import Actions
from kerasrl.collection.controls import Controls
from kerasrl.collection.spaces import MASK
from kerasrl.errors import SettingsError
from kerasrl.experiments.viewing.stage import Stage
from kerasrl.experiments.viewing.tasks import action_in_words
from kerasrl.experiments.viewing.window import DISCARD, PAUSE, QUIT, key_name

NO_KEY = "none"
_DIGITS = 10
_PAIRS = ("qa", "ws", "ed", "rf", "tg", "yh", "uj", "ik", "ol")  # each raises and lowers an entry
_EXAMPLE = "such as --key left=0 --key right=1"


class Keys:
    """Bindings are KEY=ACTION. KEY may be a chord, `a+b`; ACTION a list, with `_` for no change.

    A binding for `none` gives the action when no key is down. Without one, the game waits.
    """

    def __init__(self, stage: Stage, given: Sequence[str] = ()) -> None:
        self._stage, self._space = stage, stage.stepper.action_space
        self._steer = None if given else stage.task.steer
        self._names = stage.task.directions if self._steer else stage.task.actions
        texts = given or stage.task.keys or _usual_keys(stage)
        self._bindings: dict[tuple[str, ...], np.ndarray] = {}
        for text in texts:
            chord, values = self._parsed(text)
            if any(set(chord) == set(other) for other in self._bindings):
                raise SettingsError(f"--key {text}: that key already has an action.")
            self._bindings[chord] = values
        self._idle = self._bindings.pop((), None)
        self.waits = self._idle is None
        self.used = {key for chord in self._bindings for key in chord}
        if not self.used:
            raise SettingsError(f"No key has an action. Name some, {_EXAMPLE}.")

    def action(self, down: Sequence[str], including: str | None = None) -> np.ndarray | None:
        """A batch of one, or None if nothing allowed was asked for. `down` is oldest first.

        A chord beats its own keys, and a newer key an older. A masked choice is passed over.
        With `including`, only that key and its chords count.
        """
        chords = [c for c in self._bindings if set(c) <= set(down) and including in (None, *c)]
        chords.sort(key=lambda chord: (len(chord), max(map(down.index, chord))))
        while chords or not self.waits:
            values = _rest(self._space) if self._idle is None else self._idle
            for chord in [c for c in chords if not any(set(c) < set(other) for other in chords)]:
                values = np.where(np.isnan(self._bindings[chord]), values, self._bindings[chord])
            if self._steer:
                values = np.array([self._steer(self._stage.env, int(values[0]))])
            action = values.astype(self._space.dtype).reshape(1, *self._space.shape or ())
            if self._is_allowed(action):
                return action
            if not chords:
                break
            chords.pop()
        return None

    def _is_allowed(self, action: np.ndarray) -> bool:
        if isinstance(self._space, spaces.Box):
            return True
        mask = self._stage.stepper.frames.get(MASK)
        is_valid = self._space.contains(action[0])
        return is_valid and (mask is None or Actions(self._space).permits(mask, action)[0])

    def legend(self) -> list[str]:
        """A chord whose keys each have their own line is left out."""
        entries = [
            ("+".join(chord), values)
            for chord, values in self._bindings.items()
            if len(chord) == 1
            or self._names == ()
            or any((k,) not in self._bindings for k in chord)
        ]
        entries += [] if self._idle is None else [("no key", self._idle)]
        return [f"{k}: {action_in_words(v, self._space, self._names)}" for k, v in entries]

    def _parsed(self, text: str) -> tuple[tuple[str, ...], np.ndarray]:
        keys, equals, action = text.rpartition("=")
        if not (keys and equals):
            raise SettingsError(f"--key takes KEY=ACTION, {_EXAMPLE}, not {text!r}.")
        words = [word.strip().lower() for word in keys.split("+")]
        chord = () if words == [NO_KEY] else tuple(_key(word, text) for word in words)
        try:
            entries = [entry.strip() for entry in action.strip("[] ").split(",")]
            values = np.array([np.nan if entry == "_" else float(entry) for entry in entries])
        except ValueError:
            raise SettingsError(
                f"--key {text}: the action must be numbers, such as 2 or 0,1."
            ) from None
        rest = _rest(self._space)
        if values.shape != rest.shape:
            raise SettingsError(
                f"--key {text}: an action of {self._space} has {rest.size} number(s)."
            )
        whole = np.where(np.isnan(values), rest, values)
        if not (self._steer or _holds(self._space, whole)):
            raise SettingsError(f"--key {text}: that action is outside {self._space}.")
        return chord, values if chord and len(values) > 1 else whole


def _key(word: str, text: str) -> str:
    name = key_name(word)
    if name is None:
        raise SettingsError(
            f"--key {text}: no key is called {word!r}. Keys are letters, digits, left, right, up, "
            f"down, space, tab, 'left shift' and so on, or {NO_KEY}."
        )
    if name in (QUIT, PAUSE, DISCARD):
        raise SettingsError(f"--key {text}: Esc, Enter and Backspace work the window.")
    return name


def _limits(space: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's lowest and highest value. A Box with no bounds gets a range of 2."""
    if isinstance(space, spaces.Box):
        controls = Controls(space)
        return controls.centre - controls.reach, controls.centre + controls.reach
    counts = np.array(Actions(space).counts)
    low = np.ravel(getattr(space, "start", 0 * counts))
    return low, low + counts - 1


def _rest(space: Any) -> np.ndarray:
    """The action nearest to 0."""
    return np.clip(0.0, *_limits(space))


def _holds(space: Any, values: np.ndarray) -> bool:
    is_box = isinstance(space, spaces.Box)
    low, high = (np.ravel(space.low), np.ravel(space.high)) if is_box else _limits(space)
    if space.dtype.kind == "f":
        values = values.astype(space.dtype)
    elif (values != values.round()).any():
        return False
    return bool((np.isfinite(values) & (low <= values) & (values <= high)).all())


def _usual_keys(stage: Stage) -> list[str]:
    """The environment's own keys, or digits for choices, or a pair of keys for each entry."""
    space: Any = stage.stepper.action_space
    low, high = _limits(space)
    env = stage.env
    is_plain = isinstance(space, spaces.Discrete) and space == env.unwrapped.action_space
    if is_plain and env.has_wrapper_attr("get_keys_to_action"):
        return list(_own_keys(env.get_wrapper_attr("get_keys_to_action")()))
    if isinstance(space, spaces.Discrete) and space.n <= _DIGITS:
        return [f"{index}={space.start + index}" for index in range(space.n)]
    if isinstance(space, spaces.Discrete) or len(low) > len(_PAIRS):
        raise SettingsError(
            f"{stage.stepper.name} has too many actions to choose keys for: {space}. "
            f"Name the ones that you need, {_EXAMPLE}."
        )
    pairs = [("right", "left")] if len(low) == 1 else _PAIRS
    texts = [f"{NO_KEY}={','.join('_' * len(low))}"]
    for index, rest in enumerate(_rest(space)):
        ends = [high[index], low[index]]
        if not isinstance(space, spaces.Box):  # every value needs a key
            ends = list(range(low[index], high[index] + 1))
        if len(ends := [end for end in ends if end != rest]) > 2:
            raise SettingsError(
                f"{space} has too many values to choose keys for. Name some, such as --key up=1,_."
            )
        for key, end in zip(pairs[index], ends, strict=False):
            texts.append(
                f"{key}=" + ",".join(str(end) if i == index else "_" for i in range(len(low)))
            )
    return texts


def _own_keys(mapping: dict[Any, Any]) -> Iterator[str]:
    """Gymnasium's convention: a tuple of characters or key codes, or a string of characters."""
    import pygame

    for keys, action in mapping.items():
        codes = [
            ord(k) if isinstance(k, str) else k for k in ([keys] if isinstance(keys, int) else keys)
        ]
        names = [pygame.key.name(code, use_compat=False) for code in codes]
        yield f"{'+'.join(names) or NO_KEY}={action}"
