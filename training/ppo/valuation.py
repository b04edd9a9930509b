"""Learning to bid and declare by value.

These choices are few and weigh much, and one sampled result says little about them. So in further deals, one
seat's plausible actions are each played out from the same cards, and its logits are fitted to the returns.
A real deal is an exact sample of the worlds that fit a view, so the fit averages over plausible worlds.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from skat_env.bots import Bot
from skat_env.bots.playout import round_rewards
from skat_env.bots.playout_policy import PlayoutPolicy, play_choices
from skat_env.bots.policy import PolicyBot
from skat_env.bots.sources import users_code
from skat_env.encoding.phase import PHASES, phases_of
from skat_env.engine.cards import NULL
from skat_env.engine.game_value import BIDS
from skat_env.engine.many import Ints
from skat_env.engine.state import (
    ANNOUNCING,
    BID,
    BIDDING,
    DISCARDING,
    JUMP,
    NOBODY,
    PASS,
    PLAYING,
    ROUND_OVER,
)
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game import Tables
from skat_env.game.tables import action_masks
from skat_training.config import Config
from skat_training.machine.device import Device
from skat_training.networks.inference import HostPolicy, host_policy_of
from skat_training.networks.inputs import actor_logits, mover_views
from skat_training.ppo.curriculum import deal_rare_hands
from skat_training.ppo.league import ActorBot

Choose: TypeAlias = Callable[[Structs], Ints]

_SEAT = 0
"""The seat whose choices are valued. Without an auction, it is the declarer."""
_RARE_HANDS = 0.15
# An action is played out with the chance exp(-gap / reach), where the gap is its logit's to the best one.
_REACH = 4.0
_EFFORTS = {DISCARDING: 0.5, ANNOUNCING: 3}
"""Factors of that reach and that chance. Discards are many and alike, and few hands are fit to announce."""
_LEAST_CHANCE = 0.005
"""This corrects a policy that is sure and wrong."""
_ANNOUNCEMENT_SCALE = 1 / 6
"""A failed one costs so much that, unscaled, all scores would be driven to their limits, and tie there."""
_HIGH_BID = 48
"""Who bids so high mostly goes on. So an overbid would be free in self-play, and dear against strangers."""
_JUMP_PENALTY = 8.0
"""In logits. A jump is never played out, and counts as worse than the bid that it leaves out."""


class ValuedChoices(NamedTuple):
    views: Structs
    is_valued: NDArray[np.bool_]
    """[choices, actions]: at least two in each row."""
    returns: NDArray[np.float32]
    """[choices, actions]"""

    def split(self, parts: int) -> list["ValuedChoices"]:
        rows = [slice(part, None, parts) for part in range(parts)]
        return [
            ValuedChoices(self.views[each].copy(), self.is_valued[each], self.returns[each]) for each in rows
        ]


def value_choices(
    config: Config,
    deals: int,
    actor: nn.Module,
    opponent: Bot | None,
    device: Device,
    generator: np.random.Generator,
) -> ValuedChoices:
    """In its share of the deals, the league's opponent takes both other seats, unless it needs all cards."""
    opponent = None if opponent and opponent.cheats else opponent
    policy = host_policy_of(actor, device)
    league_deals = round(config.league_share * deals) if opponent else 0
    groups = [(deals - league_deals, partial(_best_actions, policy))]
    if opponent:
        groups.append((league_deals, partial(_by_seat, groups[0][1], _chooser(opponent, device))))
    found = [_value(config, count, policy, choose, generator) for count, choose in groups if count]
    return ValuedChoices(*map(np.concatenate, zip(*found, strict=True)))


def valuation_errors(actor: nn.Module, choices: ValuedChoices, temperature: float, device: Device) -> Tensor:
    """Each choice's squared error. It is least if the logits are the mean returns over the temperature."""
    public = choices.views["public"]
    is_announcement = (public["phase"] == ANNOUNCING) & (public["contract"] != NULL)
    scales = np.where(is_announcement, _ANNOUNCEMENT_SCALE, 1).astype(np.float32)
    is_valued, returns = device.send(choices.is_valued), device.send(scales[:, None] * choices.returns)
    errors = (temperature * actor_logits(actor, choices.views, device) - returns) * is_valued
    means = errors.sum(dim=1, keepdim=True) / is_valued.sum(dim=1, keepdim=True)
    return ((errors - means) * is_valued).square().sum(dim=1)


def _value(
    config: Config, deals: int, policy: HostPolicy, choose: Choose, generator: np.random.Generator
) -> ValuedChoices:
    tables, is_valued = _choices(config, deals, policy, choose, generator)
    (rows, actions), returns = is_valued.nonzero(), np.zeros(is_valued.shape, np.float32)
    if len(rows):
        after = Tables.from_structs(tables.take(rows))
        after.apply(actions)
        _let_high_bids_win(after)
        finished = play_choices(after.structs, choose)
        returns[rows, actions] = round_rewards(finished, config.reward_weights)[:, _SEAT]
    views = mover_views(tables)
    if config.rules.has_auction and len(views):
        is_valued[:, JUMP] = is_valued[:, BID] & (action_masks(views)[:, JUMP] == 1)
        returns[:, JUMP] = returns[:, BID] - _JUMP_PENALTY * config.value_temperature
    return ValuedChoices(views, is_valued, returns)


def _let_high_bids_win(tables: Tables) -> None:
    public = tables.structs["public"]
    stays_high = (BIDS[public["levels"][:, _SEAT]] >= _HIGH_BID) & (public["passed_at"][:, _SEAT] < 0)
    while len(rows := np.flatnonzero(stays_high & (public["phase"] == BIDDING))):
        tables.apply(np.full(len(rows), PASS), rows)


def _choices(
    config: Config, deals: int, policy: HostPolicy, choose: Choose, generator: np.random.Generator
) -> tuple[Structs, NDArray[np.bool_]]:
    """Play up to the first card. Return the seat's choices on the way, and the actions to value in each."""
    tables = Tables(deals, int(generator.integers(2**63)), ruleset=config.rules)
    if config.rules.has_auction:
        deal_rare_hands(tables.structs[: round(_RARE_HANDS * deals)], _SEAT, generator)
    else:
        tables.deal(declarers=_SEAT)
    public, found = tables.structs["public"], []
    is_learned = np.isin(PHASES, config.train_phases or PHASES)
    while len(rows := np.flatnonzero(_has_choices_left(public))):
        own, others = rows[tables.to_move[rows] == _SEAT], rows[tables.to_move[rows] != _SEAT]
        if len(others):
            tables.apply(choose(tables.views(others)), others)
        if len(own):
            logits = _logits_without_jump(policy, tables.views(own))
            is_valued = _plausible_actions(logits, public["phase"][own], generator)
            kept = (is_valued.sum(axis=1) > 1) & is_learned[phases_of(tables.structs.take(own))]
            found.append((tables.structs.take(own[kept]), is_valued[kept]))
            tables.apply((logits + generator.gumbel(size=logits.shape)).argmax(axis=1), own)
    if not found:
        return tables.structs[:0], np.zeros((0, config.rules.num_actions), np.bool_)
    return np.concatenate([each for each, _ in found]), np.concatenate([each for _, each in found])


def _has_choices_left(public: Structs) -> NDArray[np.bool_]:
    is_in_the_auction = (public["declarer"] == NOBODY) & (public["passed_at"][:, _SEAT] < 0)
    is_before_play = (public["phase"] != PLAYING) & (public["phase"] != ROUND_OVER)
    return np.asarray(is_before_play & (is_in_the_auction | (public["declarer"] == _SEAT)))


def _logits_without_jump(policy: HostPolicy, views: Structs) -> NDArray[np.float64]:
    """The best action has 0."""
    logits = np.where(action_masks(views), np.log(np.maximum(policy(views), 1e-30)), -np.inf)
    logits[:, JUMP : JUMP + 1] = -np.inf
    return np.asarray(logits - logits.max(axis=1, keepdims=True))


def _plausible_actions(
    logits: NDArray[np.float64], phases: NDArray[np.int8], generator: np.random.Generator
) -> NDArray[np.bool_]:
    """The draw never depends on the hidden cards, so it biases no value."""
    effort = np.select([phases == phase for phase in _EFFORTS], [*_EFFORTS.values()], 1)[:, None]
    chances = effort * np.maximum(np.exp(logits / (effort * _REACH)), _LEAST_CHANCE * np.isfinite(logits))
    is_drawn = generator.random(logits.shape) < chances
    is_drawn[np.arange(len(logits)), logits.argmax(axis=1)] = True
    return np.asarray(is_drawn)


def _best_actions(policy: HostPolicy, views: Structs) -> Ints:
    return np.asarray(policy(views).argmax(axis=1))


def _by_seat(own: Choose, others: Choose, views: Structs) -> Ints:
    actions, is_own = np.empty(len(views), np.int64), views["seat"] == _SEAT
    for choose, rows in ((own, np.flatnonzero(is_own)), (others, np.flatnonzero(~is_own))):
        if len(rows):
            actions[rows] = choose(views.take(rows))
    return actions


def _chooser(bot: Bot, device: Device) -> Choose:
    if isinstance(bot, ActorBot):
        return partial(_best_actions, host_policy_of(bot.actor, device))
    if isinstance(bot, PolicyBot) and not bot.sample:
        return PlayoutPolicy(bot).act_batch
    return partial(_legal_actions, bot)


def _legal_actions(bot: Bot, views: Structs) -> Ints:
    """A playout's kernel would not refuse an illegal one."""
    with users_code("the league's opponent failed"):
        actions, masks = np.asarray(bot.act_batch(views), np.int64), action_masks(views)
        if (actions < 0).any() or not masks[np.arange(len(views)), actions].all():
            raise SkatError("it chose an illegal action")
    return actions
