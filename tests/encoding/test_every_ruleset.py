"""What holds for the `Encodings` of every ruleset."""

import numpy as np
import pytest

from skat_env.encoding.encodings import INPUT_ENCODINGS, encode_inputs, encode_positions, encodings_of
from skat_env.game import Tables
from skat_env.game.rulesets import RULESETS
from skat_env.game.settings import match_length
from skat_env.game.tables import action_masks


def test_each_ruleset_has_a_version_and_its_own_name_for_each_kind_of_input():
    kinds = set(INPUT_ENCODINGS.values())
    assert all(encodings_of(ruleset).versions.keys() == kinds for ruleset in RULESETS)
    names = {encodings_of(ruleset).file_name(kind) for ruleset in RULESETS for kind in kinds}
    assert len(names) == len(RULESETS) * len(kinds)


@pytest.mark.parametrize("ruleset", RULESETS, ids=lambda ruleset: ruleset.name)
def test_encoding_changes_neither_views_nor_tables(ruleset):
    tables = Tables(20, 0, match_length("match", None, None, ruleset), ruleset)
    players, generator = np.zeros((len(tables), 3), np.int8), np.random.default_rng(0)
    for _ in range(40):
        views = tables.views()
        before = views.tobytes(), tables.structs.tobytes()
        encode_inputs(views, INPUT_ENCODINGS)
        encode_positions(tables.structs, players)
        assert (views.tobytes(), tables.structs.tobytes()) == before
        masks = action_masks(views)
        tables.apply((masks * (1 + generator.random(masks.shape))).argmax(axis=1))
