"""The text of our own games, drawn as boards."""

from collections.abc import Callable

from PIL import Image, ImageDraw

from kerasrl.experiments.viewing.drawing import BLUE, INK, ORANGE, PAPER, Colour, blank, font

_EMPTY = (44, 47, 56)
_GEESE = {"a": ORANGE, "b": BLUE, "c": (170, 130, 230), "d": (140, 150, 160)}
_Box = tuple[int, int, int, int]


def draw_2048(text: str) -> Image.Image:
    def tile(draw: ImageDraw.ImageDraw, box: _Box, word: str) -> None:
        warmth = min(int(word).bit_length() - 2, 10) / 10
        colour: Colour = (240, round(230 - 130 * warmth), round(210 * (1 - warmth) ** 2))
        draw.rounded_rectangle(box, 6, colour)
        draw.text(_centre(box), word, PAPER, font(min(40, 135 // len(word))), "mm")

    return _board(text, 100, tile)


def draw_geese(text: str) -> Image.Image:
    def piece(draw: ImageDraw.ImageDraw, box: _Box, word: str) -> None:
        if word == "*":
            draw.circle(_centre(box), 12, (110, 210, 110))
            return
        draw.rounded_rectangle(box, 6, _GEESE[word.lower()])
        if word.isupper():
            draw.circle(_centre(box), 10, PAPER, INK, 4)

    return _board(text, 52, piece)


def _board(
    text: str, side: int, draw_cell: Callable[[ImageDraw.ImageDraw, _Box, str], None]
) -> Image.Image:
    rows, gap = [line.split() for line in text.splitlines()], side // 20
    image, draw = blank(len(rows[0]) * side, len(rows) * side)
    for y, row in enumerate(rows):
        for x, word in enumerate(row):
            box = (x * side + gap, y * side + gap, (x + 1) * side - gap, (y + 1) * side - gap)
            draw.rounded_rectangle(box, 6, _EMPTY)
            if word != ".":
                draw_cell(draw, box, word)
    return image


def _centre(box: _Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
