"""A table as plain text."""

from skat_env.engine.state import NUM_SEATS
from skat_env.game import Game
from skat_env.notation import card_symbol, sort_for_display


def render_text(game: Game) -> str:
    """All hands, the trick, the contract and the scores."""
    lines = [f"Declarer: player_{game.declarer}   Contract: {game.contract or '-'}   Phase: {game.phase}"]
    for seat in range(NUM_SEATS):
        hand = " ".join(map(card_symbol, sort_for_display(game.hands[seat], game.contract)))
        lines.append(f"{'>' if seat == game.to_move else ' '} player_{seat} {game.scores[seat]:4}  {hand}")
    lines.append(f"Trick: {' '.join(map(card_symbol, game.current_trick))}")
    return "\n".join(lines)
