"""The kernels that move training tables on, from one choice to the next."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.encoding.critic import BOT, LEARNER
from skat_env.encoding.phase import phase_of
from skat_env.engine.bits import contains, count, lowest, without_lowest
from skat_env.engine.chance import Streams, deal_cards, random_below, random_member
from skat_env.engine.jit import each_row, inner, kernel
from skat_env.engine.many import Ints
from skat_env.engine.rules import apply_action, legal_actions, start_next_round
from skat_env.engine.scoring import RewardWeights, add_rewards, is_decided, match_is_over
from skat_env.engine.state import NO_TARGET, NUM_SEATS, ROUND_OVER, TOURNAMENT_RULES, Table, TableArray
from skat_env.engine.tricks import seat_after
from skat_env.engine.types import Flag, Int8, Structs, struct_dtype
from skat_training.ppo.curriculum import add_margins, start_after_auction

LEARNERS_TURN, OPPONENTS_TURN, FROZEN_TURN, OVER = range(4)
NO_ACTION = -1
DEALS, ACTIONS = range(2)
_FINEST_CHANCE = 2**24


class Episode:
    """What training keeps beside a table."""

    streams: Annotated[Streams, "u8", 2]  # For `DEALS` and for `ACTIONS`.
    players: Annotated[list[int], "i1", NUM_SEATS]
    frozen_phases: Int8  # A bit for each of `PHASES`.
    turn: Int8
    skipped_auction: Flag
    stops_when_decided: Flag


EPISODE = struct_dtype(Episode)
EpisodeArray: TypeAlias = Annotated[Structs, EPISODE]
Floats: TypeAlias = NDArray[np.float32]


class Shaping(NamedTuple):
    """The reward weights and the curriculum of one iteration."""

    win: float
    points: float
    score: float
    margin: float = 0.0
    exploring_starts: float = 0.0
    decided_share: float = 1.0
    defender_leads: float = 0.0

    @property
    def plain(self) -> tuple[float, ...]:
        """As a kernel takes them."""
        return tuple(map(float, self))


@kernel
def begin(tables: TableArray, episodes: EpisodeArray, shaping: tuple[float, ...]) -> None:
    """For tables that have just been dealt."""
    for row in each_row(len(tables)):
        _begin_round(tables[row], episodes[row], Shaping(*shaping))
        _note_turn(tables[row], episodes[row])


@kernel
def choose(
    tables: TableArray, episodes: EpisodeArray, rows: Ints, probabilities: Floats, actions: Ints
) -> None:
    """Draw an action for each of the rows, or `NO_ACTION` for one that is over or has no probabilities."""
    for index in each_row(len(rows)):
        table, episode = tables[rows[index]], episodes[rows[index]]
        legal = 0 if episode.turn == OVER else legal_actions(table)
        actions[index] = _draw(episode, legal, probabilities[index])


@kernel
def advance(
    tables: TableArray,
    episodes: EpisodeArray,
    rows: Ints,
    actions: Ints,
    shaping: tuple[float, ...],
    rewards: Floats,
    rounds: TableArray,
    skipped_auction: NDArray[np.bool_],
) -> None:
    """Take the actions and all that needs no choice after them, and add up the rewards.

    Each table has an equal share of the last two arrays, for the rounds that it finishes.
    """
    for index in each_row(len(rows)):
        row = rows[index]
        table, episode = tables[row], episodes[row]
        if actions[index] == NO_ACTION:
            continue
        _play_to_a_choice(table, episode, actions[index], Shaping(*shaping), rewards[index])
        if table.public.phase == ROUND_OVER:
            share = len(rounds) // len(tables)
            place = row * share + min(table.public.round_index, share - 1)
            rounds[place], skipped_auction[place] = table, episode.skipped_auction
            _end_round(table, episode, Shaping(*shaping), rewards[index])
        _note_turn(table, episode)


@inner
def _chance(episode: Episode, stream: int) -> float:
    return random_below(episode.streams, stream, _FINEST_CHANCE) / _FINEST_CHANCE


@inner
def _draw(episode: Episode, legal: int, probabilities: Floats) -> int:
    total, rest = 0.0, legal
    while rest:
        total, rest = total + probabilities[lowest(rest)], without_lowest(rest)
    if total == 0:
        return NO_ACTION
    mark = total * _chance(episode, ACTIONS)
    while without_lowest(legal) and mark >= probabilities[lowest(legal)]:
        mark, legal = mark - probabilities[lowest(legal)], without_lowest(legal)
    return lowest(legal)


@inner
def _play_to_a_choice(table: Table, episode: Episode, action: int, shaping: Shaping, rewards: Floats) -> None:
    while True:
        apply_action(table, action)
        add_rewards(table, RewardWeights(shaping.win, shaping.points, shaping.score), rewards)
        legal = legal_actions(table)
        is_stopped = episode.stops_when_decided and is_decided(table.public, table.discards)
        if legal == 0 or (count(legal) > 1 and not is_stopped):
            return
        action = random_member(episode.streams, ACTIONS, legal)


@inner
def _begin_round(table: Table, episode: Episode, shaping: Shaping) -> None:
    if table.public.ruleset == TOURNAMENT_RULES:
        episode.skipped_auction = _chance(episode, DEALS) < shaping.exploring_starts
        if episode.skipped_auction:
            start_after_auction(table, episode.streams, DEALS)
    elif table.public.target == NO_TARGET:  # In a match, every card point counts.
        episode.stops_when_decided = _chance(episode, DEALS) >= shaping.decided_share
        if shaping.defender_leads and _chance(episode, DEALS) < shaping.defender_leads:
            leader = seat_after(table.public.declarer, 1 + random_below(episode.streams, DEALS, 2))
            table.public.first_leader = table.public.leader = leader


@inner
def _end_round(table: Table, episode: Episode, shaping: Shaping, rewards: Floats) -> None:
    if table.public.ruleset == TOURNAMENT_RULES:
        add_margins(table, shaping.margin, rewards)
    if not match_is_over(table.public):
        deal_cards(table, episode.streams, DEALS)
        start_next_round(table)
        _begin_round(table, episode, shaping)


@inner
def _note_turn(table: Table, episode: Episode) -> None:
    if table.public.phase == ROUND_OVER:
        episode.turn = OVER
        return
    player = episode.players[table.public.to_move]
    if player != BOT and contains(episode.frozen_phases, phase_of(table.public)):
        episode.turn = FROZEN_TURN
    else:
        episode.turn = LEARNERS_TURN if player == LEARNER else OPPONENTS_TURN
