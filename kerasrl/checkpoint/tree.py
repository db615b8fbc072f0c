"""Splits a tree of arrays and plain values into JSON and a list of arrays, and joins it again."""

from collections.abc import Callable
from typing import Any

import numpy as np

type Tree = Any
type Keys = tuple[Any, ...]
ARRAY_KINDS = "biuf"
_DEEPEST = 100


def split(tree: Tree, arrays: list[np.ndarray], depth: int = 0) -> Any:
    """Appends the tree's arrays, uncopied, to `arrays`. Raises TypeError on anything else.

    Every JSON object in the result is a tag, so the tree's own keys can't be mistaken for one.
    """
    if depth > _DEEPEST:
        raise TypeError(f"values are nested over {_DEEPEST} deep")
    if isinstance(tree, np.ndarray | np.generic) and tree.dtype.kind in ARRAY_KINDS:
        arrays.append(np.asarray(tree))
        return {"array" if isinstance(tree, np.ndarray) else "scalar": len(arrays) - 1}
    if tree is None or isinstance(tree, bool | int | float | str):
        return tree
    if isinstance(tree, list):
        return [split(item, arrays, depth + 1) for item in tree]
    if isinstance(tree, tuple):
        return {"tuple": split(list(tree), arrays, depth)}
    if isinstance(tree, dict):
        return {"dict": [split(list(pair), arrays, depth) for pair in tree.items()]}
    raise TypeError(f"a {type(tree).__name__} is neither an array of numbers nor a plain value")


def join(plain: Any, array: Callable[[int, Keys], Any], keys: Keys = (), depth: int = 0) -> Tree:
    """The inverse of `split`. `array(i, keys)` gives the i-th array, found under those keys."""
    if depth > _DEEPEST:
        raise ValueError(f"values are nested over {_DEEPEST} deep")
    match plain:
        case list():
            return [join(item, array, keys, depth + 1) for item in plain]
        case {"array": index}:
            return array(index, keys)
        case {"scalar": index}:
            return array(index, keys)[()]
        case {"tuple": list(items)}:
            return tuple(join(items, array, keys, depth))
        case {"dict": pairs}:
            return {
                join(key, array, (), depth + 1): join(value, array, (*keys, key), depth + 1)
                for key, value in pairs
            }
        case dict():
            raise ValueError("a value has no known tag")
    return plain


def is_storable(tree: Tree) -> bool:
    try:
        split(tree, [])
    except TypeError:
        return False
    return True
