"""`Renderer`: the render modes that all environments share."""

import warnings
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.errors import SkatError, one_of
from skat_env.game import Game
from skat_env.game.settings import check_seat
from skat_env.render.image import render_image
from skat_env.render.text import print_table, render_text

RENDER_METADATA: dict[str, Any] = {"render_modes": ["human", "ansi", "rgb_array"], "render_fps": 2}

RenderFrame: TypeAlias = str | NDArray[np.uint8] | None


def seat_to_render(mode: str | None, seat: int | None, default: int | None) -> int | None:
    """Refuse a seat that was chosen, though nothing is rendered."""
    if mode is None and seat != default:
        raise SkatError("render_seat has no effect without a render_mode; add one, or leave it out")
    return None if mode is None else seat


class Renderer:
    """Shows all cards or, given a seat, draws from that seat's view, so that nothing hidden can appear."""

    def __init__(self, mode: str | None, seat: int | None) -> None:
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_METADATA["render_modes"])
        self.seat = None if seat is None else check_seat("render_seat", seat)

    def __call__(self, game: Game) -> RenderFrame:
        table = game if self.seat is None else game.view(self.seat)
        if self.mode == "ansi":
            return render_text(table)
        if self.mode == "rgb_array":
            return np.array(render_image(table))
        if self.mode == "human":
            print_table(table)
        else:
            warnings.warn("render() does nothing, because the environment has no render_mode", stacklevel=3)
        return None
