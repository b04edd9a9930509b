"""Tables that are made from structs or streams, and not from a seed."""

import numpy as np
import pytest

from skat_env import SkatError
from skat_env.engine.state import TABLE
from skat_env.game import Tables
from skat_env.game.rulesets import RULESETS
from skat_env.game.seeds import random_streams
from skat_env.game.settings import match_length
from skat_env.game.tables import action_masks


@pytest.fixture(params=RULESETS, ids=lambda ruleset: ruleset.name)
def tables(request):
    return Tables(5, 3, match_length("match", None, 4, request.param), request.param)


def test_tables_from_structs_play_on_alike_and_leave_the_structs_alone(tables):
    before = tables.structs.tobytes()
    copies = Tables.from_structs(tables.structs)
    assert (copies.ruleset, copies.length) == (tables.ruleset, tables.length)
    actions = action_masks(copies.views()).argmax(axis=1)
    copies.apply(actions)
    assert tables.structs.tobytes() == before
    tables.apply(actions)
    assert copies.structs.tobytes() == tables.structs.tobytes()


def test_tables_from_streams_get_the_cards_of_the_seed_and_leave_the_streams_alone(tables):
    streams = random_streams(3, len(tables))
    dealt = Tables.from_streams(streams, tables.length, tables.ruleset)
    assert dealt.structs.tobytes() == tables.structs.tobytes()
    assert np.array_equal(streams, random_streams(3, len(tables)))


@pytest.mark.parametrize(
    ("structs", "cause"),
    [
        (lambda: Tables(2).views(), "engine's tables"),
        (lambda: np.zeros(0, TABLE), "number of tables"),
        (lambda: np.array([Tables(1, ruleset=each).structs[0] for each in RULESETS], TABLE), "mix two"),
    ],
)
def test_structs_that_make_no_tables_are_refused(structs, cause):
    with pytest.raises(SkatError, match=cause):
        Tables.from_structs(structs())
