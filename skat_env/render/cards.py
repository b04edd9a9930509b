"""Pictures of cards. Suits and figures are shapes and the font ships with Pillow: no system font is used."""

import math
from functools import cache
from typing import TypeAlias

from PIL import Image, ImageDraw, ImageFont

from skat_env.engine.cards import CLUBS, DIAMONDS, HEARTS, NUM_RANKS, SPADES
from skat_env.notation import card_symbol

Point: TypeAlias = tuple[float, float]

CARD_WIDTH, CARD_HEIGHT = 76, 108
PAPER, EDGE, SKIN = "#fdfbf5", "#55554f", "#f6d7b5"
BLACK, RED, GOLD, BLUE = "#1b1b22", "#c8202b", "#f0bf4c", "#27468c"
SUIT_COLOURS = (BLACK, BLACK, RED, RED)

# Pillow draws shapes with jagged edges, so they are drawn this many times too large and then shrunk.
_SUPERSAMPLING = 4
_ANGLES = [math.tau * step / 72 for step in range(72)]

_LEFT, _MIDDLE, _RIGHT = 33, 46.5, 60
_THREE_ROWS = [(x, y) for x in (_LEFT, _RIGHT) for y in (20, 54, 88)]
_FOUR_ROWS = [(x, y) for x in (_LEFT, _RIGHT) for y in (20, 43, 65, 88)]
_PIPS: dict[str, list[Point]] = {
    "7": [*_THREE_ROWS, (_MIDDLE, 37)],
    "8": [*_THREE_ROWS, (_MIDDLE, 37), (_MIDDLE, 71)],
    "9": [*_FOUR_ROWS, (_MIDDLE, 54)],
    "10": [*_FOUR_ROWS, (_MIDDLE, 31.5), (_MIDDLE, 76.5)],
}
_HEADGEAR: dict[str, list[Point]] = {
    "K": [(-10, 0), (-13, -16), (-6, -8), (0, -19), (6, -8), (13, -16), (10, 0)],
    "Q": [(-10, 0), (-8, -8), (-4, -5), (0, -13), (4, -5), (8, -8), (10, 0)],
    "J": [(-13, 1), (-10, -8), (4, -10), (15, -17), (11, -6), (13, 1)],
}


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@cache
def card_picture(card: int | None, marked: bool = False) -> Image.Image:
    """A card's face, or the back for `None`. A marked card has a golden edge."""
    pen = _Pen(CARD_WIDTH, CARD_HEIGHT)
    pen.box((0, 0), (CARD_WIDTH, CARD_HEIGHT), 7, GOLD if marked else EDGE)
    edge = 3 if marked else 1
    pen.box((edge, edge), (CARD_WIDTH - edge, CARD_HEIGHT - edge), 7 - edge, PAPER)
    if card is None:
        _draw_back(pen)
    else:
        _draw_face(pen, suit=card // NUM_RANKS, rank=card_symbol(card)[1:])
    return pen.finish()


@cache
def suit_picture(suit: int, size: int) -> Image.Image:
    pen = _Pen(size, size)
    pen.suit(suit, (size / 2, size / 2), size / 2, SUIT_COLOURS[suit])
    return pen.finish()


class _Pen:
    """Draws smooth shapes on a transparent background, in the pixels of the finished picture."""

    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGBA", (width * _SUPERSAMPLING, height * _SUPERSAMPLING))
        self._draw = ImageDraw.Draw(self._image)

    def finish(self) -> Image.Image:
        return self._image.reduce(_SUPERSAMPLING)

    def box(self, start: Point, end: Point, radius: float, colour: str) -> None:
        corners = [value * _SUPERSAMPLING for value in (*start, *end)]
        self._draw.rounded_rectangle(corners, radius * _SUPERSAMPLING, colour)

    def shape(self, outline: list[Point], centre: Point, scale: float, colour: str) -> None:
        points = [(centre[0] + x * scale, centre[1] + y * scale) for x, y in outline]
        self._draw.polygon([(x * _SUPERSAMPLING, y * _SUPERSAMPLING) for x, y in points], colour)

    def suit(self, suit: int, centre: Point, radius: float, colour: str) -> None:
        """A negative radius turns the symbol upside down."""
        for outline in _SUIT_OUTLINES[suit]:
            self.shape(outline, centre, radius, colour)

    def text(self, text: str, centre: Point, size: int, colour: str) -> None:
        at = (centre[0] * _SUPERSAMPLING, centre[1] * _SUPERSAMPLING)
        self._draw.text(at, text, colour, font(size * _SUPERSAMPLING), "mm", stroke_width=_SUPERSAMPLING // 2)


def _draw_back(pen: _Pen) -> None:
    pen.box((5, 5), (CARD_WIDTH - 5, CARD_HEIGHT - 5), 4, BLUE)
    for x in range(13, CARD_WIDTH - 5, 10):
        for y in range(15, CARD_HEIGHT - 10, 13):
            pen.suit(DIAMONDS, (x, y), 5.5, "#5d7fc9")


def _draw_face(pen: _Pen, suit: int, rank: str) -> None:
    """The rank and the suit stand at the left edge, which stays visible in a fanned hand."""
    colour = SUIT_COLOURS[suit]
    pen.text(rank, (14, 16), 17 if rank == "10" else 20, colour)
    pen.suit(suit, (14, 36), 8, colour)
    if rank in _PIPS:
        for x, y in _PIPS[rank]:
            pen.suit(suit, (x + 2, y), 6.5 if y <= CARD_HEIGHT / 2 else -6.5, colour)
    elif rank in _HEADGEAR:
        _draw_figure(pen, suit, rank)
    else:
        pen.suit(suit, (_MIDDLE, 58), 17, colour)


def _draw_figure(pen: _Pen, suit: int, rank: str) -> None:
    x, colour = 48, SUIT_COLOURS[suit]
    pen.box((x - 21, 8), (x + 21, 100), 3, "#eee6cf")
    if rank == "Q":
        pen.box((x - 13, 32), (x + 13, 62), 10, "#8a5426")
    pen.box((x - 18, 57), (x + 18, 97), 9, colour)
    pen.shape(_circle(0, 0, 1), (x, 44), 10, SKIN)
    if rank == "K":
        pen.shape([(-9, 0), (0, 2), (9, 0), (5, 11), (0, 15), (-5, 11)], (x, 48), 1, "#a5a5a5")
    for eye in (-4, 4):
        pen.shape(_circle(0, 0, 1), (x + eye, 43), 1.2, BLACK)
    pen.shape(_HEADGEAR[rank], (x, 37), 1, BLUE if rank == "J" else GOLD)
    pen.suit(suit, (x, 79), 10, PAPER)


def _circle(x: float, y: float, radius: float) -> list[Point]:
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in _ANGLES]


def _heart() -> list[Point]:
    """The textbook heart curve, moved and scaled to fit from -1 to 1."""
    heights = [
        13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t) for t in _ANGLES
    ]
    return [
        (0.95 * math.sin(t) ** 3, -(height + 2.5) / 15) for t, height in zip(_ANGLES, heights, strict=True)
    ]


_STEM: list[Point] = [(0.1, -0.3), (0.1, 0.6), (0.38, 1), (-0.38, 1), (-0.1, 0.6), (-0.1, -0.3)]
_SUIT_OUTLINES: dict[int, list[list[Point]]] = {
    CLUBS: [_circle(0, -0.53, 0.44), _circle(-0.51, 0.2, 0.44), _circle(0.51, 0.2, 0.44), _STEM],
    SPADES: [[(0.95 * x, -0.85 * y - 0.17) for x, y in _heart()], _STEM],
    HEARTS: [_heart()],
    DIAMONDS: [[(0, -1), (0.78, 0), (0, 1), (-0.78, 0)]],
}
