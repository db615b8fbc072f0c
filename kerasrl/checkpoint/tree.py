"""Splits a tree of arrays and plain values into JSON and a list of arrays, and joins it again."""

from collections.abc import Callable
from typing import Any

import numpy as np

Tree = Any
Keys = tuple[Any, ...]
ARRAY_KINDS = "biuf"


def split(tree: Tree, arrays: list[np.ndarray]) -> Any:
    """Appends the tree's arrays, uncopied, to `arrays`. Raises TypeError on anything else.

    Every JSON object in the result is a tag, so the tree's own keys can't be mistaken for one.
    """
    if isinstance(tree, np.ndarray | np.generic) and tree.dtype.kind in ARRAY_KINDS:
        arrays.append(np.asarray(tree))
        return {"array" if isinstance(tree, np.ndarray) else "scalar": len(arrays) - 1}
    if tree is None or isinstance(tree, bool | int | float | str):
        return tree
    if isinstance(tree, list):
        return [split(item, arrays) for item in tree]
    if isinstance(tree, tuple):
        return {"tuple": split(list(tree), arrays)}
    if isinstance(tree, dict):
        return {"dict": [split(list(pair), arrays) for pair in tree.items()]}
    raise TypeError(f"a {type(tree).__name__} is neither an array of numbers nor a plain value")


def join(plain: Any, array: Callable[[int, Keys], Any], keys: Keys = ()) -> Tree:
    """The inverse of `split`. `array(i, keys)` gives the i-th array, found under those keys."""
    match plain:
        case list():
            return [join(item, array, keys) for item in plain]
        case {"array": index}:
            return array(index, keys)
        case {"scalar": index}:
            return array(index, keys)[()]
        case {"tuple": items}:
            return tuple(join(items, array, keys))
        case {"dict": pairs}:
            return {join(key, array): join(value, array, (*keys, key)) for key, value in pairs}
    return plain


def is_storable(tree: Tree) -> bool:
    try:
        split(tree, [])
    except TypeError:
        return False
    return True
