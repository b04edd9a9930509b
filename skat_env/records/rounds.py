"""A round as the keys of a record: its deal, its actions and its match."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from skat_env.engine.state import NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError, error_context, list_of, one_of
from skat_env.game import Game, Ruleset, find_ruleset
from skat_env.game.auction import spoken_calls
from skat_env.game.match import enter_match
from skat_env.game.rulesets import DEALER_DECLARES, TOURNAMENT
from skat_env.game.settings import DEFAULT_TARGET, check_seat, match_length
from skat_env.notation import ANNOUNCEMENT_NAMES, card_names, parse_cards, sort_for_display, split_calls

_REQUIRED = ("format", "version", "ruleset", "hands", "skat")
_OPTIONAL = ("players", "leader", "discards", "contract", "tricks", "declarer_points", "match", "info")
_AFTER_AUCTION = ("contract", "discards", "hand_game", "announcement", "tricks")


class RecordForm(NamedTuple):
    """The keys of one ruleset's records. A step of the round is written and played if it has a key."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    match: tuple[str, ...]


FORMS = {
    DEALER_DECLARES.name: RecordForm(
        required=(*_REQUIRED, "declarer"),
        optional=_OPTIONAL,
        match=("round_index", "scores", "target", "max_rounds"),
    ),
    TOURNAMENT.name: RecordForm(
        required=_REQUIRED,
        optional=(*_OPTIONAL, "declarer", "auction", "hand_game", "announcement", "conceded_by", "value"),
        match=("round_index", "scores", "max_rounds"),
    ),
}


def has_key(game: Game, key: str) -> bool:
    """Whether records of this game's ruleset have this optional key."""
    return key in FORMS[game.ruleset.name].optional


def round_fields(game: Game) -> dict[str, Any]:
    """The deal and the actions so far, with `None` for what the round lacks."""
    dealt, contract, declarer, is_hand = game.dealt, game.contract, game.declarer, game.is_hand
    has_chosen_hand = has_key(game, "hand_game") and declarer is not None and game.phase != "pickup"
    return {
        "declarer": declarer,
        "leader": game.leader,
        "hands": [_spell(sort_for_display(hand, contract)) for hand in dealt.hands],
        "skat": _spell(dealt.skat),
        "auction": " ".join(spoken_calls(game.struct["public"][0])) if has_key(game, "auction") else None,
        "hand_game": is_hand if has_chosen_hand else None,
        "discards": None if is_hand else _spell(game.discards),
        "contract": contract,
        "announcement": game.announcement,
        "tricks": [_spell(trick.cards) for trick in game.tricks],
    }


def match_fields(game: Game) -> dict[str, Any] | None:
    """The match, or the list, as it stood before this round."""
    if not game.in_match:
        return None
    target = {} if game.target is None else {"target": game.target}
    scores = list(game.scores_before)
    return {"round_index": game.round_index, "scores": scores, **target, "max_rounds": game.max_rounds}


def first_position(game: Game) -> Game:
    """The same round before its first action, with the match as it stood then."""
    declarer = None if game.ruleset.has_auction else game.declarer
    start = Game(*game.dealt, declarer, game.leader, ruleset=game.ruleset)
    _enter_match(start, match_fields(game))
    return start


def play_round(fields: dict[str, Any], ruleset: Ruleset) -> Game:
    """The position after a record's actions, each of which the engine checks."""
    form = FORMS[ruleset.name]
    _refuse_foreign_keys(fields, ruleset)
    _check_keys("the record", fields, form.required, form.optional)
    declarer = check_seat("declarer", fields["declarer"]) if "declarer" in form.required else None
    game = Game(fields["hands"], fields["skat"], declarer, fields.get("leader"), ruleset=ruleset)
    _enter_match(game, fields.get("match"))
    if has_key(game, "auction"):
        _play_auction(game, fields)
    _declare(game, fields)
    _play_tricks(game, fields.get("tricks") or [])
    return game


def make_call(game: Game, call: int | str) -> None:
    """Bid, hold or pass, as people say it."""
    if game.phase != "auction":
        raise SkatError(f"{call!r} is called after the auction")
    for action in game.actions_for_call(call):
        game.apply(action)


def _refuse_foreign_keys(fields: dict[str, Any], ruleset: Ruleset) -> None:
    own = FORMS[ruleset.name]
    for other, form in FORMS.items():
        for key in form.optional:
            if key in fields and key not in own.optional and key not in own.required:
                raise SkatError(
                    f"the key {key!r} belongs to the ruleset {find_ruleset(other).file_name}, "
                    f"but the record's is {ruleset.file_name}"
                )


def _check_keys(name: str, fields: Any, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> None:
    if not isinstance(fields, dict):
        raise SkatError(f"{name} must be a JSON object, not {fields!r}")
    for key in fields:
        one_of("key", key, required + optional)
    if missing := [key for key in required if key not in fields]:
        raise SkatError(f"{name} lacks {', '.join(missing)}")


def _enter_match(game: Game, match: Any) -> None:
    if match is None:
        return
    _check_keys("match", match, FORMS[game.ruleset.name].match)
    length = match_length("match", match.get("target", DEFAULT_TARGET), match["max_rounds"], game.ruleset)
    enter_match(game, length, match["scores"], match["round_index"])


def _play_auction(game: Game, fields: dict[str, Any]) -> None:
    calls = fields.get("auction") or ()
    with error_context("the auction"):
        for call in split_calls(calls) if isinstance(calls, str) else list_of("auction", "calls", calls):
            make_call(game, call)
    later = [key for key in _AFTER_AUCTION if fields.get(key) not in (None, "", [])]
    if later and game.phase != "pickup":
        state = (
            "all three pass" if game.is_over else "its auction is not over" if calls else "it lacks auction"
        )
        raise SkatError(f"the record has {later[0]}, but {state}")


def _declare(game: Game, fields: dict[str, Any]) -> None:
    with error_context("discards"):
        discards = parse_cards(fields.get("discards") or ())
    contract, announcement = fields.get("contract"), fields.get("announcement")
    if contract is not None:
        contract = game.ruleset.contract_names[game.ruleset.parse_contract(contract)]
    if announcement is not None:
        one_of("announcement", announcement, ANNOUNCEMENT_NAMES)
        if contract is None:
            raise SkatError("there is an announcement, but no contract")
    if has_key(game, "hand_game"):
        _choose_hand(game, fields.get("hand_game"), bool(discards), contract, announcement)
    if not game.is_hand and len(discards) != SKAT_SIZE and (contract or len(discards) > SKAT_SIZE):
        found = f"it has {len(discards)}" if discards else "the record lacks it"
        raise SkatError(f"discards must have {SKAT_SIZE} cards before the contract, but {found}")
    for action in (*discards, contract, announcement):
        if action is not None:
            game.apply(action)
    if game.phase == "announcement" and (fields.get("tricks") or fields.get("conceded_by")):
        game.apply("plain")


def _choose_hand(
    game: Game, hand_game: Any, has_discards: bool, contract: str | None, announcement: str | None
) -> None:
    """Without the key, discards show a pickup, and an announcement outside Null a Hand game."""
    if hand_game is None and has_discards:
        hand_game = False
    elif hand_game is None and contract is not None:
        if contract == "null" or announcement in (None, "plain"):
            raise SkatError('the record has a contract, but neither discards nor "hand_game": true')
        hand_game = True
    if hand_game is None:
        return
    if not isinstance(hand_game, bool):
        raise SkatError(f"hand_game must be true or false, not {hand_game!r}")
    if hand_game and has_discards:
        raise SkatError("hand_game is true, but a Hand game has no discards")
    game.apply("hand" if hand_game else "pickup")


def _play_tricks(game: Game, tricks: Any) -> None:
    if not isinstance(tricks, list):
        raise SkatError(f"tricks must be a list, not {tricks!r}")
    if tricks and game.contract is None:
        raise SkatError("there are tricks, but no contract")
    for number, trick in enumerate(tricks, 1):
        with error_context(f"trick {number}"):
            cards = parse_cards(trick)
            if len(cards) > NUM_SEATS or (len(cards) < NUM_SEATS and number < len(tricks)):
                raise SkatError(f"it has {len(cards)} cards")
            for card in cards:
                game.apply(card)


def _spell(cards: Iterable[int]) -> str:
    return " ".join(card_names(cards))
