"""`Tables`: many matches at once, each free to move at its own pace."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skat_env.engine import many
from skat_env.engine.chance import Streams
from skat_env.engine.many import Ints
from skat_env.engine.scoring import RewardWeights
from skat_env.engine.state import NOBODY, NUM_SEATS, ROUND_OVER, TABLE, VIEW
from skat_env.engine.types import Structs
from skat_env.errors import IllegalActionError, MalformedActionError, SkatError, list_of, whole_number
from skat_env.game.round import Game, blank_tables
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset, RulesetLike, find_ruleset, ruleset_of
from skat_env.game.seeds import Seed, random_streams
from skat_env.game.settings import SINGLE_ROUND, MatchLength, Reward, match_length, reward_weights
from skat_env.game.view import SeatView

MAX_TABLES = 2**22


class Tables:
    """The batch kernels, with their arguments checked. Where a method takes `rows`, `None` means all tables.

    A finished round is followed by the next at once. A finished match stays until `deal` replaces it.
    """

    def __init__(
        self,
        count: int,
        seed: Seed = None,
        length: MatchLength = SINGLE_ROUND,
        ruleset: RulesetLike = DEFAULT_RULESET,
    ) -> None:
        """Deal a match at each table. Table `i` gets the same cards for a seed, whatever `count` is."""
        count = whole_number("the number of tables", count, 1, MAX_TABLES)
        ruleset = find_ruleset(ruleset)
        length = SINGLE_ROUND if length == SINGLE_ROUND else match_length("match", *length, ruleset)
        self._hold(blank_tables(count, ruleset), random_streams(seed, count), length, ruleset)
        self.deal()

    @classmethod
    def from_streams(cls, streams: Streams, length: MatchLength, ruleset: Ruleset) -> Self:
        """Deal a match from a copy of each stream, so that equal streams give equal cards."""
        tables = cls.__new__(cls)
        tables._hold(blank_tables(len(streams), ruleset), streams.copy(), length, ruleset)
        tables.deal()
        return tables

    @classmethod
    def from_structs(cls, structs: Structs) -> Self:
        """Copies of some of the engine's tables. Any later deals are those of seed 0."""
        count = whole_number("the number of tables", len(_checked(structs, TABLE)), 1, MAX_TABLES)
        first, tables = structs["public"][0], cls.__new__(cls)
        length = MatchLength(int(first["target"]), int(first["max_rounds"]))
        tables._hold(structs.take(np.arange(count)), random_streams(0, count), length, ruleset_of(structs))
        return tables

    def _hold(self, structs: Structs, streams: Streams, length: MatchLength, ruleset: Ruleset) -> None:
        self.structs, self.streams, self.length, self.ruleset = structs, streams, length, ruleset
        self.last_rounds: Structs = np.zeros(len(structs), TABLE)
        """Each table's most recently finished round."""
        self.round_ended: NDArray[np.bool_] = np.zeros(len(structs), np.bool_)
        """Whether each table's last action ended a round, which is then in `last_rounds`."""
        self.all_rows: Ints = np.arange(len(structs))

    def __len__(self) -> int:
        return len(self.structs)

    @property
    def to_move(self) -> NDArray[np.int8]:
        """Each table's seat to move, or -1 where the match is over. Like `declarer`, it is a live view."""
        return self._read_only("to_move")

    @property
    def declarer(self) -> NDArray[np.int8]:
        """-1 until the auction is won."""
        return self._read_only("declarer")

    @property
    def leader(self) -> NDArray[np.int8]:
        """Who leads the first trick: forehand, in tournament Skat."""
        return self._read_only("first_leader")

    @property
    def is_over(self) -> NDArray[np.bool_]:
        return np.asarray(self.structs["public"]["phase"] == ROUND_OVER)

    def deal(self, rows: ArrayLike | None = None, declarers: ArrayLike = NOBODY) -> None:
        """Start new matches. `declarers` names forehand if there is an auction; -1 leaves it to the deal."""
        rows = self._rows(rows)
        many.deal_matches(self.structs, self.streams, rows, _seats(declarers, rows, NOBODY), *self.length)
        self.round_ended[rows] = False

    def views(self, rows: ArrayLike | None = None, seats: ArrayLike | None = None) -> Structs:
        """What these seats know; by default, the seats to move."""
        rows = self._rows(rows)
        views = np.zeros(len(rows), VIEW)
        many.write_views(
            self.structs, rows, _seats(self.to_move[rows] if seats is None else seats, rows), views
        )
        return views

    def apply(
        self, actions: ArrayLike, rows: ArrayLike | None = None, weights: Reward | RewardWeights | None = None
    ) -> NDArray[np.float32]:
        """Take one action at each of these tables, all or none, and return the rewards [rows, 3].

        `weights` is a scheme or a mix, as an environment's `reward` is.
        """
        rows = self._rows(rows)
        if rows is not self.all_rows and np.bincount(rows).max(initial=0) > 1:
            raise SkatError("a table can take only one action at a time, but a row is named twice")
        actions = action_array(actions, len(rows))
        rewards = np.empty((len(rows), NUM_SEATS), np.float32)
        mix = (*reward_weights(weights, self.ruleset),)
        state = (self.structs, self.streams, self.last_rounds)
        while not many.apply_actions(*state, rows, actions, mix, rewards, self.round_ended):
            self._legal_actions(actions, rows)  # This raises, unless another thread has moved meanwhile.
        return rewards

    def checked_actions(self, actions: ArrayLike, rows: ArrayLike | None = None) -> Ints:
        """Return the actions as the kernels take them, or raise an error that names the first bad row."""
        return self._legal_actions(actions, self._rows(rows))

    def game(self, row: int) -> Game:
        """A copy of one table's current round."""
        return Game.from_struct(self.structs[whole_number("row", row, 0, len(self) - 1)])

    def _legal_actions(self, actions: ArrayLike, rows: Ints) -> Ints:
        actions = action_array(actions, len(rows))
        index = many.first_illegal(self.structs, rows, actions)
        if index != many.ALL_LEGAL:
            try:
                self.game(rows[index]).refuse(self.ruleset.action_id(int(actions[index])))
            except IllegalActionError as error:
                raise type(error)(f"row {rows[index]}: {error}") from None
        return actions

    def _read_only(self, field: str) -> NDArray[np.int8]:
        column = self.structs["public"][field]
        column.flags.writeable = False
        return column

    def _rows(self, rows: ArrayLike | None) -> Ints:
        if rows is None or rows is self.all_rows:
            return self.all_rows
        rows = np.asarray(rows)
        if rows.size == 0:
            return self.all_rows[:0]
        if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(self):
            raise SkatError(f"rows must be a list of integers from 0 to {len(self) - 1}")
        return np.ascontiguousarray(rows, np.int64)


def action_array(actions: Any, count: int) -> Ints:
    """Check that `actions` holds `count` integers."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:  # Ragged, on a GPU, or with gradients.
        raise MalformedActionError(f"actions must be {count} integers: {error}") from None
    if array.shape != (count,) or (count and array.dtype.kind not in "iu"):
        raise MalformedActionError(
            f"actions must be {count} integers, one for each row, not {array.dtype} of shape {array.shape}"
        )
    is_ready = array.dtype == np.int64 and array.flags.carray  # Asking is ten times as quick as `require`.
    return array if is_ready else np.require(array, np.int64, ["C", "W", "A"])


def _seats(seats: ArrayLike, rows: Ints, lowest: int = 0) -> Ints:
    seats = np.asarray(seats)
    if seats.size and (seats.dtype.kind not in "iu" or seats.min() < lowest or seats.max() >= NUM_SEATS):
        raise SkatError("a seat must be 0, 1 or 2; a finished match has no seat to move")
    if seats.shape not in ((), rows.shape):
        raise SkatError(f"give one seat, or one for each of the {len(rows)} rows, not shape {seats.shape}")
    return np.full(len(rows), seats, np.int64)


def _checked(structs: Any, dtype: np.dtype[np.void]) -> Structs:
    if not isinstance(structs, np.ndarray) or structs.ndim != 1 or structs.dtype != dtype:
        wanted = "views, such as tables.views()" if dtype is VIEW else "tables, such as tables.structs"
        raise SkatError(f"expected an array of the engine's {wanted}")
    return structs


def view_structs(views: Structs | Iterable[SeatView]) -> Structs:
    """One array of the engine's views, from such an array or from `SeatView`s."""
    if isinstance(views, np.ndarray):
        return np.ascontiguousarray(_checked(views, VIEW))
    listed = list_of("views", "SeatViews", views)
    if not all(isinstance(view, SeatView) for view in listed):
        raise SkatError("views must be a list of SeatViews, or an array such as batch.views()")
    return np.frombuffer(bytearray().join(view.struct.tobytes() for view in listed), VIEW)


def action_masks(views: Structs) -> NDArray[np.int8]:
    """[views, actions]: ones for the viewer's legal actions; all zeros unless it is the viewer's turn."""
    views = _checked(views, VIEW)
    masks = np.empty((len(views), ruleset_of(views).num_actions), np.int8)
    many.write_masks(views, masks)
    return masks


def declarer_points(tables: Structs) -> Ints:
    """The declarer's card points at each table, discards included."""
    tables = _checked(tables, TABLE)
    points = np.empty(len(tables), np.int64)
    many.write_declarer_points(tables, points)
    return points


def match_winners(tables: Structs) -> NDArray[np.bool_]:
    """[tables, 3]: which seats have won. All are false while a match goes on."""
    tables = _checked(tables, TABLE)
    won = np.empty((len(tables), NUM_SEATS), np.bool_)
    many.write_match_winners(tables, won)
    return won
