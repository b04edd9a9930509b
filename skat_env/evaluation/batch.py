"""Playing one batch: the same cards under each of several seatings, all tables in step."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.bots import choose_actions
from skat_env.engine import many
from skat_env.engine.many import Ints
from skat_env.engine.state import NOBODY, NUM_SEATS
from skat_env.engine.types import Structs
from skat_env.errors import BotError, SkatError, printable
from skat_env.evaluation.deals import Deals
from skat_env.evaluation.players import Player
from skat_env.game import Game, outcomes
from skat_env.game.rulesets import Ruleset
from skat_env.game.seeds import derive_seed
from skat_env.game.tables import action_array, match_winners
from skat_env.records import record_line
from skat_env.starts import start_info

BOT, OPPONENT, PARTNER = range(3)
Seating: TypeAlias = tuple[int, int, int]
"""The role in each place, from the first declarer or forehand on. A role indexes a batch's `cast`."""

ROUND = np.dtype(
    [
        ("deal", "i4"),  # In a match, the number of its sequence of deals.
        ("seating", "i1"),
        ("declarer_role", "i1"),  # `NOBODY` in a deal that was passed in.
        ("contract", "i1"),
        ("points", "i1"),  # The declarer's.
        ("won", "?"),
        ("declarer_place", "i1"),
        ("gains", "i2", NUM_SEATS),  # By place.
        ("value", "i2"),
        ("is_hand", "?"),
        ("announcement", "i1"),
    ]
)


class Batch(NamedTuple):
    cast: tuple[int, ...]  # The player in each role.
    seatings: tuple[Seating, ...]
    deals: Deals
    seed: int
    ruleset: Ruleset
    is_recorded: bool


class Played(NamedTuple):
    rounds: Structs  # ROUND, ordered by deal, seating and round.
    win_shares: NDArray[np.float64]  # [deal, seating]: the bot's share of the match.
    scores: NDArray[np.int32]  # [deal, seating, place]: the final scores.
    records: Sequence[str] = ()
    """A line for each round, if the batch is recorded."""

    @classmethod
    def join(cls, parts: Sequence["Played"]) -> "Played":
        """All but the records."""
        rounds, win_shares, scores, _ = zip(*parts, strict=True)
        return cls(np.concatenate(rounds), np.concatenate(win_shares), np.concatenate(scores))

    @property
    def deals(self) -> int:
        return len(self.win_shares)

    @property
    def by_seating(self) -> Structs:
        """[deal, seating]: the rounds, where each deal was one round."""
        return self.rounds.reshape(self.win_shares.shape)

    def part(self, start: int, stop: int) -> "Played":
        """Some of the deals, counted from the first one here."""
        rows = slice(*(self.rounds["deal"] - self.rounds["deal"][0]).searchsorted([start, stop]))
        return Played(
            self.rounds[rows], self.win_shares[start:stop], self.scores[start:stop], self.records[rows]
        )


def play_batch(players: Mapping[int, Player], batch: Batch) -> Played:
    """The result depends on the batch alone, whichever process plays it, and whatever it played before."""
    return _BatchPlay(players, batch).play()


def crash_error(players: Mapping[int, Player], batch: Batch) -> BotError:
    """For a batch that has killed each worker that played it. Nobody can say at which move."""
    table = _BatchPlay(players, batch)
    names = " or ".join(dict.fromkeys(player.label for player in table.cast))
    first, last = batch.deals.first, batch.deals.first + len(batch.deals) - 1
    message = (
        f"a worker process died each time it played deals {first} to {last}: {names} crashed it, memory ran "
        'out, or the script lacks an `if __name__ == "__main__":` guard; this record is the first deal:'
    )
    return BotError(message, table.record(table.tables.game(0), 0))


class _BatchPlay:
    """Table `deal * len(seatings) + seating` holds that deal under that seating."""

    def __init__(self, players: Mapping[int, Player], batch: Batch) -> None:
        self.batch = batch
        self.cast = [players[index] for index in batch.cast]
        self.shape = (len(batch.deals), len(batch.seatings))
        self.tables = batch.deals.tables(len(batch.seatings), batch.ruleset)
        first = np.where(self.tables.declarer == NOBODY, self.tables.leader, self.tables.declarer)
        self.seat_at = (first[:, None] + np.arange(NUM_SEATS)) % NUM_SEATS
        self.roles = np.empty_like(self.seat_at)
        np.put_along_axis(self.roles, self.seat_at, np.tile(batch.seatings, (self.shape[0], 1)), axis=1)

    def play(self) -> Played:
        for role, player in enumerate(self.cast):
            player.restart(derive_seed(self.batch.seed, "evaluation", "bots", role, self.batch.deals.first))
        played, finished = [], []
        while len(rows := np.flatnonzero(~self.tables.is_over)):
            self._step(rows)
            if len(ended := rows[self.tables.round_ended[rows]]):
                played.append(ended)
                finished.append(self.tables.last_rounds.take(ended))
        rows = np.concatenate(played)
        order = rows.argsort(kind="stable")
        return self._result(rows[order], np.concatenate(finished, dtype=finished[0].dtype).take(order))

    def _step(self, rows: Ints) -> None:
        moving = self.roles[rows, self.tables.to_move[rows]]
        actions = np.empty(len(rows), np.int64)
        for role, player in enumerate(self.cast):
            if len(turns := np.flatnonzero(moving == role)):
                actions[turns] = self._ask(player, rows[turns])
        if (index := many.first_illegal(self.tables.structs, rows, actions)) != many.ALL_LEGAL:
            try:
                self.tables.game(rows[index]).refuse(self.batch.ruleset.action_id(int(actions[index])))
            except SkatError as error:
                raise self._blame(rows[index], f"took an illegal action: {error}") from None
        self.tables.apply(actions, rows)

    def _ask(self, player: Player, rows: Ints) -> Ints:
        if (player.acts_one_by_one or player.fails_only_once) and len(rows) > 1:
            return self._ask_singly(player, rows)
        try:
            return action_array(choose_actions(player.bot, self.tables, rows), len(rows))
        except Exception as error:
            cause = error.__cause__ if isinstance(error.__cause__, SystemExit) else error
            fault = f"raised {type(cause).__name__}: {cause}"
            if isinstance(cause, BotError):  # Our record takes the place of its own.
                fault = cause.args[0].removeprefix(f"{player.name} ")
            if len(rows) > 1:
                self._ask_singly(player, rows)  # This raises for the position that the bot cannot handle.
                fault += f" (on {len(rows):,} positions at once and on none alone; this is the first)"
            raise self._blame(rows[0], fault) from error

    def _ask_singly(self, player: Player, rows: Ints) -> Ints:
        return np.concatenate([self._ask(player, row) for row in rows[:, None]])

    def _blame(self, row: int, fault: str) -> BotError:
        seat = self.tables.to_move[row]
        culprit, deal = self.cast[self.roles[row, seat]], self.batch.deals.first + row // self.shape[1]
        message = f"{culprit.label}, in seat {seat} of deal {deal}, {fault}; this record is for skat replay:"
        return BotError(printable(" ".join(message.split())), self.record(self.tables.game(row), row))

    def record(self, game: Game, row: int) -> str:
        deal, seating = divmod(row, self.shape[1])
        players = [self.cast[role].label for role in self.roles[row]]
        info = {"seed": self.batch.seed, "deal": self.batch.deals.first + deal, "seating": seating}
        return record_line(game, players=players, **info | start_info(game, self.batch.deals.start_at))

    def _result(self, rows: Ints, finished: Structs) -> Played:
        rounds = np.empty(len(rows), ROUND)
        rounds["deal"], rounds["seating"] = np.divmod(rows, self.shape[1])
        rounds["deal"] += self.batch.deals.first
        found = outcomes(finished)
        declarer, seat_at = found["declarer"], self.seat_at[rows]
        rounds["declarer_role"] = np.where(declarer == NOBODY, NOBODY, self.roles[rows, declarer])
        rounds["declarer_place"] = np.where(
            declarer == NOBODY, NOBODY, (declarer - seat_at[:, 0]) % NUM_SEATS
        )
        rounds["gains"] = np.take_along_axis(found["gains"], seat_at, axis=1)
        rounds["points"], rounds["won"] = found["declarer_points"], found["declarer_won"]
        for field in ("contract", "value", "is_hand", "announcement"):
            rounds[field] = found[field]
        won = match_winners(self.tables.structs)
        shares = (won & (self.roles == BOT)).sum(axis=1) / won.sum(axis=1)
        scores = np.take_along_axis(self.tables.structs["public"]["scores"], self.seat_at, axis=1)
        recorded = zip(finished, rows, strict=True) if self.batch.is_recorded else ()
        records = [self.record(Game.from_struct(table), row) for table, row in recorded]
        return Played(rounds, shares.reshape(self.shape), scores.reshape(*self.shape, NUM_SEATS), records)
