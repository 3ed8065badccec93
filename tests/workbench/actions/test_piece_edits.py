import numpy as np
import pytest

from gabarites import Box, Capsule, Hull
from gabarites.fitting.search.layouts import twins_of
from gabarites.geometry.pieces import corners_of
from gabarites.workbench.actions.piece_edits import (
    KINDS,
    centre_of,
    centred_at,
    dragged,
    handles_of,
    size_of,
    turned_by,
    with_copy,
    with_new,
    with_piece,
    without,
)
from stage import capsules_of

UP, SHIFT = np.array([0.0, 1, 0]), np.array([0.2, 0.1, 0.3])
BODY = Box(np.array([0.0, 1, 0]), np.eye(3), np.array([2.0, 1, 4]))
SPINE, BUMPER = capsules_of([[0, 1, -1, 0, 1, 1, 0.5], [-0.5, 0.4, 2, 0.5, 0.4, 2, 0.3]])
PIECES = with_new([SPINE, BUMPER, BODY, Hull(corners_of(BODY) / 2)], np.array([2, 1.5, 4]), True)


@pytest.mark.parametrize(
    ("index", "row"), [(0, [0, 1.1, -0.7, 0, 1, 1, 0.5]), (1, [-0.3, 0.5, 2.3, 0.3, 0.5, 2.3, 0.3])]
)
def test_a_capsule_that_is_its_own_image_follows_a_dragged_end(index, row):
    edited = with_piece(PIECES, index, dragged(PIECES[index], 1, SHIFT, UP), True)
    assert np.hstack(edited[index]) == pytest.approx(row)


@pytest.mark.parametrize("index", range(len(PIECES)))
def test_every_mirrored_edit_leaves_the_set_mirrored(index):
    piece = PIECES[index]
    edits = [dragged(piece, handle, SHIFT, UP) for handle in range(len(handles_of(piece, UP)))]
    edits += [turned_by(piece, np.array([20.0, 10, 5])), centred_at(piece, SHIFT)]
    for edit in [*edits, *(change(piece) for change in KINDS.values())]:
        assert twins_of(with_piece(PIECES, index, edit, True)) == [0, 1, 2, 3, 5, 4]
    assert None in twins_of(with_piece(PIECES, index, centred_at(piece, SHIFT), False))


def test_dragging_a_side_leaves_the_opposite_one():
    wider = dragged(BODY, 6, np.array([0, 0, -0.5]), UP)
    assert (size_of(wider).tolist(), centre_of(wider).tolist()) == ([2, 1, 4.5], [0, 1, -0.25])


def test_a_turn_is_about_the_centre():
    turned = turned_by(Capsule(np.array([0.0, 1, 0]), np.array([0.0, 1, 2]), 1), 90 * UP)
    np.testing.assert_allclose([turned.a, turned.b], [[-1, 1, 1], [1, 1, 1]], atol=1e-12)


@pytest.mark.parametrize(("index", "is_mirrored", "count"), [(4, True, 2), (4, False, 1), (0, True, 1)])
def test_twins_are_copied_and_deleted_together(index, is_mirrored, count):
    assert len(with_copy(PIECES, index, is_mirrored)) == 6 + count
    assert len(without(PIECES, index, is_mirrored)) == 6 - count
