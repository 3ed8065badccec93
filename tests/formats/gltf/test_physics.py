import pytest

from formats.mutating import check_mutations
from formats.shapes import kinds, shape_bounds
from formats.writers import Gltf
from gabarites import GabaritesError
from gabarites.formats.reading import read_model

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 2, 0)]
CAPSULE = {"type": "capsule", "capsule": {"height": 4, "radiusTop": 1, "radiusBottom": 1}}


def khronos(**geometry):
    return {"KHR_physics_rigid_bodies": {"collider": {"geometry": geometry}}}


def car(folder, extensions, shape=None):
    """Save a triangle, and a node 10 along Z that has these extensions."""
    gltf = Gltf()
    gltf.node({"attributes": {"POSITION": gltf.accessor(TRIANGLE)}}, name="body", translation=[5, 0, 0])
    gltf.add("nodes", {"name": "hull", "translation": [0, 0, 10], "extensions": extensions})
    gltf.tree["extensions"] = {
        name: {"shapes": [shape]} for name in ("KHR_implicit_shapes", "OMI_physics_shape")
    }
    return gltf.save(folder / "car.gltf")


@pytest.mark.parametrize(
    ("extensions", "shape", "kind", "high"),
    [
        (khronos(shape=0), CAPSULE, "Capsule", [1, 3, 11]),
        (khronos(shape=0), {"type": "box", "box": {"size": [2, 4, 6]}}, "Box", [1, 2, 13]),
        (khronos(shape=0), {"type": "cylinder"}, "Hull", [0.25, 0.25, 10.25]),
        (khronos(node=0, convexHull=True), None, "Hull", [1, 2, 10]),
        (khronos(mesh=0), None, "Hull", [1, 2, 10]),
        (
            {"OMI_physics_body": {"collider": {"shape": 0}}},
            {"type": "capsule", "capsule": {"height": 4, "radius": 1}},
            "Capsule",
            [1, 2, 11],
        ),
        ({"OMI_collider": {"type": "sphere", "radius": 2}}, None, "Capsule", [2, 2, 12]),
    ],
)
def test_each_kind_of_shape_is_placed_by_its_node(tmp_path, extensions, shape, kind, high):
    source = read_model(car(tmp_path, extensions, shape))
    assert (kinds(source), shape_bounds(source)["hull"][1]) == ({"hull": kind}, high)
    assert source.mesh.part_names == ("body",) and not source.warnings


def test_a_trigger_is_no_collider_and_a_malformed_shape_does_not_stop_the_model(tmp_path):
    trigger = {"KHR_physics_rigid_bodies": {"trigger": {"geometry": {"shape": 0}}}}
    assert not read_model(car(tmp_path, trigger, CAPSULE)).collision_shapes
    assert "'hull' is left out" in read_model(car(tmp_path, khronos(shape=7))).warnings[0]


def test_a_part_whose_extras_mark_it_as_collision_is_logged_as_such(tmp_path):
    gltf = Gltf()
    for name, extras in (("body", {}), ("cube", {"data": "collision"})):
        gltf.node({"attributes": {"POSITION": gltf.accessor(TRIANGLE)}}, name=name, extras=extras)
    source = read_model(gltf.save(tmp_path / "car.gltf"))
    assert source.collider_parts == source.helpers == {"cube"}


def test_a_file_that_needs_an_unknown_extension_is_not_called_damaged(tmp_path):
    gltf = Gltf()
    gltf.node({"attributes": {"POSITION": gltf.accessor(TRIANGLE, stored=False)}})
    with pytest.raises(GabaritesError, match="requires the extension EXT_squeeze, which is not read"):
        read_model(gltf.save(tmp_path / "car.gltf", "EXT_squeeze"))


def test_mutated_files_give_a_model_or_our_error(tmp_path):
    assert check_mutations(car(tmp_path, khronos(shape=0), CAPSULE), 70) == {"model", "error"}
