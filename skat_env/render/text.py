"""A table as plain text."""

from collections.abc import Sequence

from skat_env.engine.state import NUM_SEATS
from skat_env.game import Game
from skat_env.game.view import SeatView, Trick
from skat_env.notation import card_symbol
from skat_env.notation.names import suits_for_stdout
from skat_env.render.scene import SEAT_NAMES, Scene, ShownCards

FACE_DOWN = "##"


def render_text(table: Game | SeatView, names: Sequence[str] = SEAT_NAMES) -> str:
    """The hands, the trick, the contract and the scores. A game shows all cards; a view, only its own."""
    scene = Scene.of(table, names)
    width = max(map(len, scene.names))
    role_width = max(len(scene.role(seat)) for seat in range(NUM_SEATS))
    lines = [f"{scene.heading}. Contract: {scene.declaration or 'not yet named'}"]
    lines.append(f"  {'':{width}}  {'':{role_width}}  score  taken  hand")
    for seat in range(NUM_SEATS):
        marker = ">" if seat == table.to_move else " "
        numbers = f"{table.scores[seat]:5}  {table.trick_points[seat]:5}"
        role, hand = scene.role(seat).ljust(role_width), _cards(scene.hands[seat])
        lines.append(f"{marker} {scene.names[seat]:{width}}  {role}  {numbers}  {hand}".rstrip())
    details = {
        "Auction": ", ".join(f"{scene.names[seat]} {call}" for seat, call in scene.calls),
        "Skat": _cards(scene.skat) if table.contract is None else "",
        scene.pile_name: _cards(scene.pile),
        "Last trick": _trick(scene, scene.previous_trick if table.current_trick else scene.trick),
        "Trick": _trick(scene, scene.trick) if table.current_trick else "",
    }
    lines += [f"{label}: {text}" for label, text in details.items() if text]
    return "\n".join([*lines, scene.status])


def print_table(table: Game | SeatView) -> None:
    print(suits_for_stdout(render_text(table)), end="\n\n")


def _cards(cards: ShownCards) -> str:
    return " ".join(FACE_DOWN if card is None else card_symbol(card) for card in cards)


def _trick(scene: Scene, trick: Trick | None) -> str:
    if trick is None:
        return ""
    plays = zip(trick.seats, trick.cards, strict=True)
    text = ", ".join(f"{scene.names[seat]} {card_symbol(card)}" for seat, card in plays)
    return text if trick.winner is None else f"{text} ({trick.points} to {scene.names[trick.winner]})"
