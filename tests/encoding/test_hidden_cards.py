"""Moving the cards that a seat cannot see changes nothing that it is shown."""

import pickle
import random
from collections import Counter

import pytest
import referee
from scripted import AGENTS, SCRIPT, as_options, ids, random_deal, scripted_deals

import skat_env
from skat_env.encoding.encodings import encode_inputs
from skat_env.game.tables import Tables


def random_actions(deal, declarer, count, rng):
    plain, actions = referee.Round(*deal, declarer), []
    for _ in range(count):
        actions.append(rng.choice(plain.legal()))
        plain.act(actions[-1])
    return plain, actions


def is_legal(deal, declarer, actions):
    plain = referee.Round(*deal, declarer)
    for action in actions:
        if action not in plain.legal():
            return False
        plain.act(action)
    return True


def with_unseen_cards_moved(deal, plain, actions, seat, rng):
    """Another deal, and other discards, that look the same from `seat`."""
    declarer, (hands, skat) = plain.declarer, deal
    unseen = [card for other in range(3) if other != seat for card in plain.hands[other]]
    if seat != declarer and plain.phase != "over":
        unseen += plain.discards
    for _ in range(20 if len(unseen) > 1 else 0):
        first, second = rng.sample(unseen, 2)
        swap = {first: second, second: first}
        *new_hands, new_skat, new_actions = (
            [swap.get(c, c) for c in pile] for pile in (*hands, skat, actions)
        )
        if is_legal((new_hands, new_skat), declarer, new_actions):
            hands, skat, actions = new_hands, new_skat, new_actions
    if seat != declarer:
        twelve = rng.sample(hands[declarer] + skat, 12)
        hands, skat = [twelve[:10] if at == declarer else hands[at] for at in range(3)], twelve[10:]
    return (hands, skat), actions


def shown_to(seat, env, earlier_rounds, deal, actions):
    env.reset(options={"declarer": 0, "deals": scripted_deals(earlier_rounds) + as_options([deal])})
    for action in ids(SCRIPT * earlier_rounds + actions):
        env.step(action)
    agent = AGENTS[seat]
    view = env.view(agent)
    shown = (
        env.observe(agent),
        env.infos[agent],
        env.rewards,
        env.agent_selection,
        view,
        view.legal_actions(),
        encode_inputs(view.struct, ["history", "phase"]),
    )
    # A pickle also holds whatever the view refers to.
    return pickle.dumps(shown), [view.why_illegal(action) for action in range(37)], env.match.game.struct


@pytest.mark.parametrize(("mode", "earlier_rounds"), [("round", 0), ("match", 1)])
def test_in_every_phase_unseen_cards_change_no_observation_history_mask_info_reward_or_view(
    mode, earlier_rounds
):
    length = {"max_rounds": 2} if mode == "match" else {}
    rng, env = random.Random(0), skat_env.env(mode, {"win": 1, "points": 1, "score": 1}, **length)
    moved = Counter()
    for count in [*range(34)] * 3:
        deal = random_deal(rng)
        plain, actions = random_actions(deal, earlier_rounds, count, rng)
        for seat in range(3):
            *shown, table = shown_to(seat, env, earlier_rounds, deal, actions)
            twin = with_unseen_cards_moved(deal, plain, actions, seat, rng)
            *shown_in_twin, twin_table = shown_to(seat, env, earlier_rounds, *twin)
            assert shown == shown_in_twin
            moved[plain.phase, seat == plain.declarer] += bool(table[0] != twin_table[0])
    del moved["over", True]  # By then the declarer has seen every card.
    assert len(moved) == 7
    assert min(moved.values()) >= 3


def test_in_a_batch_unseen_cards_change_no_observation_history_or_mask():
    rng, batch = random.Random(0), skat_env.BatchEnv(2, seed=0)
    for count in [*range(1, 33)] * 3:
        deal = random_deal(rng)
        plain, actions = random_actions(deal, 0, count, rng)
        twin, twin_actions = with_unseen_cards_moved(deal, plain, actions, plain.to_move, rng)
        batch.reset()
        batch.tables.structs[:] = [skat_env.Game(*cards).struct[0] for cards in (deal, twin)]
        for pair in zip(actions, twin_actions, strict=True):
            step = batch.step(ids(pair))
        for column in (*step, batch.views(), batch.history()):
            assert (column[0] == column[1]).all()


def test_a_view_is_a_snapshot_with_no_link_to_the_table():
    game, tables = skat_env.Game.deal(0, declarer=0), Tables(2, seed=0)
    view = game.view(0)
    assert view.struct.base is None
    assert tables.views().base is None
    game.apply(game.legal_actions()[0])
    assert len(view.hand) == 12
