"""A table as an image. The viewer sits at the bottom, and play goes round clockwise."""

from collections.abc import Container, Sequence
from functools import cache
from typing import NamedTuple

from PIL import Image, ImageDraw

from skat_env.engine.cards import NUM_SUITS
from skat_env.engine.state import NUM_SEATS
from skat_env.game import Game
from skat_env.game.view import SeatView
from skat_env.notation import CONTRACT_NAMES
from skat_env.render.cards import (
    BLACK,
    CARD_HEIGHT,
    CARD_WIDTH,
    GOLD,
    PAPER,
    card_picture,
    font,
    suit_picture,
)
from skat_env.render.scene import SEAT_NAMES, Scene, ShownCards

# Video codecs want multiples of 16.
WIDTH, HEIGHT = 960, 688

_WOOD, _FELT, _SHADE, _CHALK = "#3d2817", "#1f6e46", "#14492f", "#c4e0cf"
_CENTRE = WIDTH // 2
_HEADER_Y, _MIDDLE_Y, _STATUS_Y = 27, 338, 464
_DISCARDS_X, _LAST_TRICK_X = 140, WIDTH - 140
_PLATE_WIDTH, _PLATE_HEIGHT = 380, 36
_CALL_WIDTH = 104
_LONGEST_NAME = 12


class _Place(NamedTuple):
    """The centres of a seat's name plate, hand and played card, and the distance between its cards."""

    x: int
    plate_y: int
    hand_y: int
    spacing: int
    played: tuple[int, int]


_PLACES = (
    _Place(_CENTRE, 640, 552, 62, (_CENTRE, _MIDDLE_Y + 32)),
    _Place(232, 92, 174, 27, (_CENTRE - 82, _MIDDLE_Y - 24)),
    _Place(WIDTH - 232, 92, 174, 27, (_CENTRE + 82, _MIDDLE_Y - 24)),
)


def render_image(table: Game | SeatView, names: Sequence[str] = SEAT_NAMES) -> Image.Image:
    """The hands, the trick, the contract and the scores. A game shows all cards; a view, only its own."""
    scene = Scene.of(table, names)
    painter = _Painter(scene._replace(names=[_shorten(name) for name in scene.names]))
    painter.header()
    for seat in range(NUM_SEATS):
        painter.seat(seat)
    painter.middle()
    return painter.image


class _Painter:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.image = _empty_table().copy()
        self._draw = ImageDraw.Draw(self.image)

    def header(self) -> None:
        self._text(self.scene.heading, (28, _HEADER_Y), 19, PAPER, "lm")
        contract, declaration = self.scene.facts.contract, self.scene.declaration
        if declaration is None:
            self._text("No contract yet", (WIDTH - 28, _HEADER_Y), 19, PAPER, "rm")
            return
        half = max(76, round(font(21).getlength(declaration.title()) / 2) + 28)
        x = WIDTH - 24 - half
        self._plate((x, _HEADER_Y), 2 * half, PAPER)
        if contract in CONTRACT_NAMES[:NUM_SUITS]:
            self._paste(suit_picture(CONTRACT_NAMES.index(contract), 22), (x - half + 24, _HEADER_Y))
            x += 14
        self._text(declaration.title(), (x, _HEADER_Y), 21, BLACK)

    def seat(self, seat: int) -> None:
        scene, facts, place = self.scene, self.scene.facts, self._place(seat)
        picked_up = scene.skat if facts.contract is None else ()
        self._fan(scene.hands[seat], (place.x, place.hand_y), place.spacing, picked_up)

        fill, ink = (GOLD, BLACK) if seat == facts.to_move else (_SHADE, PAPER)
        self._plate((place.x, place.plate_y), _PLATE_WIDTH, fill, PAPER if seat == facts.declarer else None)
        reach = _PLATE_WIDTH // 2 - 14
        self._text(
            f"{scene.names[seat]}, {scene.role(seat)}", (place.x - reach, place.plate_y), 18, ink, "lm"
        )
        taken = "" if facts.declarer is None else f"taken {facts.trick_points[seat]}    "
        self._text(f"{taken}score {facts.scores[seat]}", (place.x + reach, place.plate_y), 16, ink, "rm")

    def middle(self) -> None:
        scene = self.scene
        if scene.pile:
            self._pile(scene.pile_name, scene.pile, _DISCARDS_X)
        if (previous := scene.previous_trick) is not None:
            self._pile("Previous trick", previous.cards, _LAST_TRICK_X)
        if (trick := scene.trick) is not None:
            for seat, card in zip(trick.seats, trick.cards, strict=True):
                self._paste(card_picture(card, seat == trick.winner), self._place(seat).played)
        else:
            for seat, last_call in dict(scene.calls).items():
                self._plate(self._place(seat).played, _CALL_WIDTH, PAPER)
                self._text(last_call, self._place(seat).played, 19, BLACK)
        is_long = font(20).getlength(scene.status) > WIDTH - 60
        self._text(scene.status, (_CENTRE, _STATUS_Y), 14 if is_long else 20, PAPER)

    def _place(self, seat: int) -> _Place:
        return _PLACES[(seat - self.scene.viewer) % NUM_SEATS]

    def _pile(self, label: str, cards: ShownCards, x: int) -> None:
        self._fan(cards, (x, _MIDDLE_Y), 27)
        self._text(label, (x, _MIDDLE_Y + CARD_HEIGHT // 2 + 16), 16, _CHALK)

    def _fan(
        self, cards: ShownCards, centre: tuple[int, int], spacing: int, marked: Container[int] = ()
    ) -> None:
        first_x = centre[0] - spacing * (len(cards) - 1) // 2
        for place, card in enumerate(cards):
            self._paste(card_picture(card, card in marked), (first_x + place * spacing, centre[1]))

    def _paste(self, picture: Image.Image, centre: tuple[int, int]) -> None:
        self.image.paste(picture, (centre[0] - picture.width // 2, centre[1] - picture.height // 2), picture)

    def _plate(self, centre: tuple[int, int], width: int, colour: str, edge: str | None = None) -> None:
        (x, y), across, down = centre, width // 2, _PLATE_HEIGHT // 2
        self._draw.rounded_rectangle((x - across, y - down, x + across, y + down), 8, colour, edge, 2)

    def _text(self, text: str, at: tuple[int, int], size: int, colour: str, anchor: str = "mm") -> None:
        self._draw.text(at, text, colour, font(size), anchor)


@cache
def _empty_table() -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), _WOOD)
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((14, 2 * _HEADER_Y, WIDTH - 15, HEIGHT - 15), 28, _FELT, _SHADE, 4)
    across, down = 2 * CARD_WIDTH, CARD_HEIGHT - 8
    draw.rounded_rectangle(
        (_CENTRE - across, _MIDDLE_Y - down + 6, _CENTRE + across, _MIDDLE_Y + down), 40, "#1b623e"
    )
    return image


def _shorten(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 2]}..."
