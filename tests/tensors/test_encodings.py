"""On tensors, the encodings have the bytes that they have on arrays."""

import numpy as np
import pytest
import torch

from skat_env.encoding.encodings import INPUT_ENCODINGS, encode_inputs, encode_positions, encode_states
from skat_env.engine.state import TABLE
from skat_env.game import Tables
from skat_env.game.tables import action_masks
from skat_env.tensors import as_structs, as_tensor, encodings
from skat_env.tensors.launch import field


@pytest.fixture(scope="module", params=["dealer-declares", "tournament"])
def tables(request):
    tables, generator = Tables(200, seed=0, ruleset=request.param), np.random.default_rng(0)
    for step in range(50):
        rows = tables.all_rows[4 * step :]
        masks = action_masks(tables.views(rows))
        tables.apply((masks * (1 + generator.random(masks.shape))).argmax(axis=1), rows)
        tables.deal(np.flatnonzero(tables.is_over))
    return tables


def test_no_views_give_no_rows(tables):
    found = encodings.encode_inputs(as_tensor(tables.views())[:0], tables.ruleset, INPUT_ENCODINGS)
    assert {name: len(rows) for name, rows in found.items()} == dict.fromkeys(INPUT_ENCODINGS, 0)


def test_each_encoding_equals_that_of_arrays(tables):
    structs, names, ruleset = as_tensor(tables.structs), INPUT_ENCODINGS, tables.ruleset
    found = encodings.encode_inputs(encodings.mover_views(structs), ruleset, names)
    for name, expected in encode_inputs(tables.views(), names).items():
        np.testing.assert_array_equal(found[name].numpy(), expected, strict=True)
    np.testing.assert_array_equal(encodings.encode_states(structs, ruleset), encode_states(tables.structs))
    players = np.random.default_rng(0).integers(3, size=(200, 3), dtype=np.int8)
    np.testing.assert_array_equal(
        encodings.encode_positions(structs, as_tensor(players), ruleset),
        encode_positions(tables.structs, players),
    )


@pytest.mark.parametrize("capacity", [(90, 10_000), (1000, 300)])
def test_views_that_do_not_fit_are_left_out_whole(tables, capacity):
    views, names = as_tensor(tables.views()), INPUT_ENCODINGS
    cut = encodings.encode_inputs(views, tables.ruleset, names, encodings.Capacity(*capacity))
    served = int(cut["action_mask"].any(dim=1).sum())
    assert 0 < served < len(views)
    assert (len(cut["frames"]), len(cut["options"])) == capacity
    for name, expected in encodings.encode_inputs(views[:served], tables.ruleset, names).items():
        assert torch.equal(cut[name][: len(expected)], expected)
        assert name in ("observation", "history", "phase") or not cut[name][len(expected) :].any()


def test_a_field_is_a_live_view_of_the_structs(tables):
    structs = as_tensor(tables.structs).clone()
    for path in (("public", "to_move"), ("public", "trick_points"), ("public", "is_hand")):
        np.testing.assert_array_equal(
            field(structs, TABLE, *path), tables.structs[path[0]][path[1]], strict=True
        )
    field(structs, TABLE, "skat").fill_(3)
    assert (as_structs(structs, TABLE)["skat"] == 3).all()
