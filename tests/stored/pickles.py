"""Games and matches to pickle, and what to compare once they are unpickled."""

from stored.releases import digest

import skat_env


def advanced(thing, steps):
    """The middle legal action ends an auction soon, and needs no bot."""
    for _ in range(steps):
        legal = thing.legal_actions()
        thing.apply(legal[len(legal) // 2])
    return thing


def live_objects(**ruleset):
    """A game in its play, and a match in its second round, whose third has given cards."""
    deals = [skat_env.Game.deal(seed).dealt._asdict() for seed in range(3)]
    game = skat_env.Game.deal(seed=2, **ruleset)
    match = skat_env.Match(seed=2, deals=deals, **ruleset)
    while len(game.plays) < 2:
        advanced(game, 1)
    while not match.rounds or len(match.game.plays) < 2:
        advanced(match, 1)
    return {"game": game, "match": match}


def go_on(thing):
    """A digest of the past, and of all that is seen up to the end or to a round that the seed deals."""
    rounds = getattr(thing, "rounds", [])
    seen = []
    while not thing.is_over and len(rounds) < 4:
        seen += [thing.view(thing.to_move).hand, advanced(thing, 1).scores]
    for game in rounds or [thing]:
        seen += [*game.dealt.hands, game.actions, game.scores]
    return digest(seen)
