"""Text and arrays as pictures, and pictures laid out together."""

import re
import textwrap
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kerasrl.collection.pictures import spatial_axes

type Colour = tuple[int, int, int]
PAPER, INK, FAINT = (24, 26, 32), (235, 235, 235), (150, 155, 165)
ORANGE, BLUE = (255, 150, 50), (80, 160, 255)
MARGIN, LINE = 10, 20
SIDE = 400  # smaller pictures are enlarged to about this
_TEXT_SIZE = 14
_ESCAPE = re.compile(r"\x1b\[([\d;]*)[A-Za-z]")
_HIGHLIGHTS = {"7", *map(str, range(41, 48))}  # reversed, or on a coloured ground


@cache
def font(size: int = _TEXT_SIZE) -> ImageFont.FreeTypeFont:
    """Matplotlib brings this one, so it is the same on every machine."""
    path = files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSansMono.ttf"
    return ImageFont.truetype(str(path), size, layout_engine=ImageFont.Layout.BASIC)


def blank(width: int, height: int) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGB", (width, height), PAPER)
    return image, ImageDraw.Draw(image)


def columns_in(width: int) -> int:
    return max(1, int((width - 2 * MARGIN) / font().getlength("0")))


def shortened(text: str, columns: int) -> str:
    return text if len(text) <= columns else text[: columns - 1] + "…"


def caption(lines: Sequence[str], width: int, colour: Colour = INK) -> Image.Image:
    """Its height depends only on the number of lines: long ones are cut."""
    image, draw = blank(width, len(lines) * LINE + MARGIN)
    for row, line in enumerate(lines):
        text = shortened(line, columns_in(width))
        draw.text((MARGIN, MARGIN // 2 + row * LINE), text, colour, font())
    return image


def wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, columns_in(width))


def terminal(text: str, size: int = 20) -> Image.Image:
    """Text as a terminal shows it. Environments often mark the player only by a highlight."""
    cells, is_marked, row, column = [], False, 0, 0
    for index, part in enumerate(_ESCAPE.split(text.expandtabs().rstrip())):
        if index % 2:
            is_marked = not _HIGHLIGHTS.isdisjoint(part.split(";"))
            continue
        for letter in part:
            if letter == "\n":
                row, column = row + 1, 0
            else:
                cells.append((row, column, letter, is_marked))
                column += 1
    across, down = round(font(size).getlength("0")), round(size * 1.25)
    columns = max((cell[1] + 1 for cell in cells), default=0)
    width, height = columns * across + 2 * MARGIN, (row + 1) * down + 2 * MARGIN
    image, draw = blank(max(width, SIDE), max(height, SIDE // 2))
    for row, column, letter, is_marked in cells:
        x, y = MARGIN + column * across, MARGIN + row * down
        if is_marked:
            draw.rectangle((x, y, x + across - 1, y + down - 1), ORANGE)
        draw.text((x, y), letter, PAPER if is_marked else INK, font(size))
    return image


def channels_last(values: np.ndarray) -> np.ndarray:
    """[height, width, channels], from an array with two or more axes in any usual order."""
    moved = np.moveaxis(values, spatial_axes(values.shape), (0, 1))
    return moved.reshape(*moved.shape[:2], -1)


def photo(values: np.ndarray) -> Image.Image:
    """An observation's picture. Anything but bright bytes is stretched from black to white."""
    pixels = channels_last(values).astype(np.float32)
    if pixels.shape[-1] != 3:
        pixels = pixels.mean(axis=-1, keepdims=True).repeat(3, axis=-1)
    if values.dtype != np.uint8 or pixels.max() < 32:
        pixels = (pixels - pixels.min()) * (255 / (np.ptp(pixels) or 1))
    return Image.fromarray(pixels.astype(np.uint8))


def enlarged(image: Image.Image) -> Image.Image:
    """By a whole factor, so that pixels stay square and sharp."""
    factor = max(1, round(SIDE / max(image.size)))
    return image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)


def fitted(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Exactly `size`: shrunk if it must be, and never stretched."""
    if image.size == size:
        return image
    image, page = image.copy(), blank(*size)[0]
    image.thumbnail(size)
    page.paste(image)
    return page


def beside(images: Sequence[Image.Image]) -> Image.Image:
    width = sum(image.width + MARGIN for image in images) - MARGIN
    page, x = blank(width, max(image.height for image in images))[0], 0
    for image in images:
        page.paste(image, (x, 0))
        x += image.width + MARGIN
    return page


def stacked(images: Sequence[Image.Image], least_width: int = 0) -> Image.Image:
    width = max(least_width, *(image.width for image in images))
    page, y = blank(width, sum(image.height for image in images))[0], 0
    for image in images:
        page.paste(image, ((width - image.width) // 2, y))
        y += image.height
    return page
