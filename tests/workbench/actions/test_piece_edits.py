import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from gabarites import Box, Capsule, Hull
from gabarites.fitting.search.layouts import twins_of
from gabarites.geometry.pieces import corners_of
from gabarites.workbench.actions.piece_edits import (
    KINDS,
    angles_of,
    at_angles,
    boxes_round,
    centred_at,
    frame_of,
    levelled,
    new_pieces,
    pulled,
    relabelled,
    sized,
    with_changes,
    with_twins,
)
from stage import capsules_of

SHIFT = np.array([0.2, 0.1, 0.3])
BODY = Box(np.array([0.0, 1, 0]), np.eye(3), np.array([2.0, 1, 4]))
SPINE, BUMPER = capsules_of([[0, 1, -1, 0, 1, 1, 0.5], [-0.5, 0.4, 2, 0.5, 0.4, 2, 0.3]])
PIECES = [SPINE, BUMPER, BODY, Hull(corners_of(BODY) / 2), *new_pieces("capsule", BODY, is_pair=True)]


def test_a_mirrored_edit_changes_the_twin_too():
    piece = PIECES[4]
    edits = [sized(piece, 3 * SHIFT), at_angles(piece, np.array([20.0, 10, 0])), centred_at(piece, SHIFT)]
    for edit in [*edits, *(change(piece) for change in KINDS.values())]:
        assert twins_of(with_changes(PIECES, {4: edit}, True)) == [0, 1, 2, 3, 5, 4]
    assert twins_of(with_changes(PIECES, {4: edits[0]}, False)) == [0, 1, 2, 3, None, None]


@pytest.mark.parametrize(("is_mirrored", "x", "width"), [(True, 0, 3), (False, 0.25, 2.5)])
def test_pulling_a_side_leaves_the_opposite_one_unless_that_is_its_mirror_image(is_mirrored, x, width):
    wider = pulled(BODY, np.array([0.25, 1, 0]), np.array([2.5, 1, 4]), is_mirrored)
    assert (wider.center.tolist(), wider.size.tolist()) == ([x, 1, 0], [width, 1, 4])


def test_a_turn_is_about_the_centre():
    turned = at_angles(Capsule(np.array([0.0, 1, 0]), np.array([0.0, 1, 2]), 1), np.array([0.0, 90, 0]))
    np.testing.assert_allclose([turned.a, turned.b], [[-1, 1, 1], [1, 1, 1]], atol=1e-12)


def test_angles_are_absolute_however_a_fit_named_the_axes():
    tilted = BODY._replace(axes=Rotation.from_euler("x", 12, degrees=True).as_matrix().T)
    shuffled = Box(tilted.center, tilted.axes[[2, 0, 1]], tilted.size[[2, 0, 1]])
    assert angles_of(relabelled(shuffled)) == pytest.approx([12, 0, 0])
    assert angles_of(at_angles(tilted, np.array([5.0, 20, -7]))) == pytest.approx([5, 20, -7])


@pytest.mark.parametrize("piece", [BODY, SPINE, BUMPER])
def test_levelling_takes_back_a_small_turn(piece):
    turned = at_angles(piece, angles_of(piece) + np.array([8, -11, 6]))
    for found, wanted in zip(frame_of(levelled(turned)), frame_of(piece)):
        np.testing.assert_allclose(found, wanted, atol=1e-9)


@pytest.mark.parametrize(("row", "is_mirrored", "rows"), [(4, True, [5, 4]), (4, False, [4]), (0, True, [0])])
def test_twins_are_copied_and_deleted_together(row, is_mirrored, rows):
    assert with_twins(PIECES, [row], is_mirrored) == rows


def test_a_part_that_leaves_the_middle_free_gets_a_box_on_each_side():
    forks = [trimesh.creation.box(bounds=[(x - 0.1, 0, 1), (x + 0.1, 0.05, 2)]) for x in (-0.3, 0.3)]
    boxes = boxes_round(trimesh.util.concatenate(forks).triangles)
    found = [[*box.center, *box.size] for box in boxes]
    np.testing.assert_allclose(found, [[x, 0.025, 1.5, 0.2, 0.05, 1] for x in (-0.3, 0.3)], atol=1e-12)
