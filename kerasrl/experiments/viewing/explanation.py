"""Saliency as a picture: heat maps on pictures and boards, bars on features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from kerasrl.collection.pictures import SCREEN_SIDE
from kerasrl.collection.spaces import Frames, Layout, Leaf
from kerasrl.experiments.viewing import drawing
from kerasrl.experiments.viewing.drawing import BLUE, FAINT, INK, LINE, MARGIN, ORANGE, font
from kerasrl.experiments.viewing.tasks import Task

_MOST_BARS, _NAME_COLUMNS, _VALUE_COLUMNS, _REACH = 16, 16, 8, 75
_DARKEST_TILE = 40
_FADE = 0.9  # the full scale follows the largest share slowly, so that bars don't flicker
_HEAT = ([0, 0.35, 0.7, 1], np.array([(120, 0, 160), (230, 30, 30), ORANGE, (255, 255, 140)]))


class Explanation:
    def __init__(self, layout: Layout, task: Task) -> None:
        self._maps = [leaf for leaf in layout.leaves if len(leaf.space.shape) > 1]
        self._vectors = [leaf for leaf in layout.leaves if len(leaf.space.shape) < 2]
        self._names = task.features or [name for x in self._vectors for name in _entry_names(x)]
        self._is_drawn = task.is_observation_drawn
        self._scale = 0.0

    def draw(self, frames: Frames, shares: Frames, scene: Image.Image) -> Image.Image:
        panels = []
        for leaf in self._maps:
            under = scene
            if not self._is_drawn:
                under = drawing.enlarged(drawing.photo(frames[leaf.name][0]))
            panels.append(_heat_map(shares[leaf.name], under, self._is_drawn))
        if self._vectors:
            values = [value for leaf in self._vectors for value in frames[leaf.name].flat]
            strengths = np.concatenate([np.ravel(shares[leaf.name]) for leaf in self._vectors])
            self._scale = max(float(np.abs(strengths).max()), _FADE * self._scale)
            panels.append(_bars(self._names, values, strengths / (self._scale or 1)))
        return drawing.beside(panels)


def _entry_names(leaf: Leaf) -> list[str]:
    name = ".".join(map(str, leaf.path))
    if leaf.space.shape in ((), (1,)):
        return [name or "observation"]
    return [f"{name}[{index}]" for index in range(leaf.space.shape[0])]


def _heat_map(shares: np.ndarray, under: Image.Image, is_board: bool) -> Image.Image:
    """Shows how much each place counted, for the action or against."""
    heat = np.abs(drawing.channels_last(shares)).sum(axis=-1)
    small = Image.fromarray((255 * heat / (heat.max() or 1)).astype(np.uint8))
    is_screen = min(heat.shape) >= SCREEN_SIDE
    if is_screen:  # what matters is often a pixel or two
        small = small.filter(ImageFilter.MaxFilter(3)).filter(ImageFilter.GaussianBlur(1))
    level = np.asarray(small) / (np.asarray(small).max() or 1)
    colours = [np.interp(level, _HEAT[0], channel) for channel in _HEAT[1].T]
    opacity = 255 * np.minimum(1.5 * level, 0.85)
    layer = Image.fromarray(np.stack([*colours, opacity], axis=-1).astype(np.uint8))
    layer = layer.resize(under.size, Image.Resampling["BILINEAR" if is_screen else "NEAREST"])
    grey = under.convert("L")
    page = grey.point(lambda value: value * 0.6).convert("RGB")
    page.paste(layer, mask=layer)
    if is_board and not is_screen:  # keeps the dark writing on the tiles legible
        page.paste(under, mask=grey.point(lambda value: 255 * (value < _DARKEST_TILE)))
    return page


def _bars(names: Sequence[str], values: Sequence[Any], shares: np.ndarray) -> Image.Image:
    """`shares` run from -1 to 1. Of many features, the strongest are shown, in their own order."""
    shown = np.sort(np.argsort(-np.abs(shares), kind="stable")[:_MOST_BARS])
    columns = min(max(map(len, names)), _NAME_COLUMNS)
    left = MARGIN + font().getlength("0") * (columns + _VALUE_COLUMNS + 1)
    middle, pitch = left + _REACH, LINE + 2
    image, draw = drawing.blank(round(middle + _REACH + MARGIN), (len(shown) + 2) * pitch)
    draw.text((middle - 6, MARGIN), "against", BLUE, font(), "ra")
    draw.text((middle + 6, MARGIN), "for", ORANGE, font())
    for row, index in enumerate(shown, 1):
        y, name, value = MARGIN + row * pitch, names[index], values[index]
        # The end of a long name is what tells it from its neighbours.
        draw.text((MARGIN, y), drawing.shortened(name[::-1], columns)[::-1], INK, font())
        text = f"{value:z.2f}" if value.dtype.kind == "f" else str(value)
        text = text if len(text) < _VALUE_COLUMNS else f"{value:.0e}"
        draw.text((left - 6, y), text, FAINT, font(), "ra")
        start, end = sorted([middle, middle + _REACH * shares[index]])
        draw.rectangle((start, y + 2, end, y + LINE - 5), ORANGE if shares[index] > 0 else BLUE)
    draw.line((middle, MARGIN + pitch, middle, image.height - MARGIN), FAINT)
    return image
