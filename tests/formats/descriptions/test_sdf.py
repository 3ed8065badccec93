import pytest

from formats.mutating import check_mutations
from formats.shapes import TETRAHEDRON, kinds, part_bounds, shape_bounds, write
from gabarites import GabaritesError
from gabarites.formats.folders import models_in
from gabarites.formats.reading import read_model

BRICK = "<geometry><box><size>4 2 2</size></box></geometry>"
QUARTER = '<pose degrees="true">0 0 10 0 0 90</pose>'


def model(text, name="car"):
    return f'<sdf version="1.9">\n<model name="{name}">\n{text}\n</model></sdf>'


def link(name, pose="", inner_pose=""):
    return f'<link name="{name}">{pose}\n<collision name="c">{inner_pose}{BRICK}</collision></link>\n'


FRAMES = model(
    link("body", QUARTER, "<pose>1 0 0 0 0 0</pose>")
    + link("wheel", '<pose relative_to="axle"/>')
    + '<joint name="axle"><pose relative_to="mount">1 0 0 0 0 0</pose><child>wheel</child></joint>\n'
    + '<frame name="mount" attached_to="body"><pose>5 0 0 0 0 0</pose></frame>\n'
    + '<model name="arm"><pose rotation_format="quat_xyzw">0 0 0 0 0 1 1</pose>'
    + link("hand", "<pose>3 0 0 0 0 0</pose>")
    + "</model>\n"
    + link("tool", '<pose relative_to="arm::hand">0 0 1 0 0 0</pose>')
)


def test_poses_are_relative_to_links_joints_frames_and_nested_models(tmp_path):
    assert shape_bounds(read_model(write(tmp_path, {"model.sdf": FRAMES}))) == {
        "body/c": [[-1, -1, 9], [1, 3, 11]],
        "wheel/c": [[-1, 4, 9], [1, 8, 11]],
        "arm/hand/c": [[-1, 1, -1], [1, 5, 1]],
        "tool/c": [[-1, 1, 0], [1, 5, 2]],
    }


def test_an_include_is_found_by_its_config_and_placed_by_its_own_pose(tmp_path):
    includes = """<include><uri>model://cart</uri><name>a</name></include>
<include><uri>https://fuel.example/models/cart</uri><name>b</name><pose>0 9 0 0 0 0</pose>
<placement_frame>bed</placement_frame></include>
<include merge="true"><uri>../cart/new.sdf</uri><pose>9 0 0 0 0 0</pose></include>
<include><uri>model://lidar</uri></include>"""
    files = {
        "car/model.sdf": model(includes + link("load", '<pose relative_to="bed"/>')),
        "cart/model.config": '<model><sdf version="1.10">new.sdf</sdf><sdf version="1.4">a.sdf</sdf></model>',
        "cart/new.sdf": model("<pose>0 0 5 0 0 0</pose>" + link("bed", "<pose>0 0 1 0 0 0</pose>")),
    }
    source = read_model(write(tmp_path, files))
    lows = {name: low for name, (low, _) in shape_bounds(source).items()}
    assert lows == {"load/c": [7, -1, 0], "a/bed/c": [-2, -1, 5], "b/bed/c": [-2, 8, -1], "bed/c": [7, -1, 0]}
    assert "model://lidar" in source.warnings[0]


def test_a_submesh_is_centred_and_then_scaled(tmp_path):
    submesh = "<submesh><name>door</name><center>true</center></submesh>"
    mesh = f"<uri>model://car/a.obj</uri><scale>2 1 1</scale>{submesh}"
    material = "<material><script><name>Gazebo/Red</name></script></material>"
    text = model(
        f'<link name="body"><visual><geometry><mesh>{mesh}</mesh></geometry>{material}</visual></link>'
    )
    source = read_model(
        write(tmp_path, {"model.sdf": text, "a.obj": f"o door\n{TETRAHEDRON}o roof\nv 9 9 9\nf 1 2 5\n"})
    )
    assert part_bounds(source) == {"body": [[-1, -1, -1.5], [1, 1, 1.5]]}
    assert source.mesh.materials[0].diffuse == (1, 0, 0)


@pytest.mark.parametrize(
    ("geometry", "kind", "high"),
    [
        ("<capsule><radius>1</radius><length>2</length></capsule>", "Capsule", [1, 1, 2]),
        ("<sphere/>", "Capsule", [1, 1, 1]),
        ("<cylinder><length>4</length></cylinder>", "Hull", [1, 1, 2]),
        ("<ellipsoid><radii>1 2 3</radii></ellipsoid>", "Hull", [1, 2, 3]),
        ("<polyline><point>0 0</point><point>1 0</point><point>0 2</point></polyline>", "Hull", [1, 2, 1]),
    ],
)
def test_each_kind_of_shape_has_its_size(tmp_path, geometry, kind, high):
    source = read_model(
        write(tmp_path, {"model.sdf": model(link("body").replace(BRICK, f"<geometry>{geometry}</geometry>"))})
    )
    assert (kinds(source)["c"], shape_bounds(source)["c"][1]) == (kind, high)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (link("a", '<pose relative_to="a"/>'), "relative to itself"),
        (link("a", '<pose relative_to="b"/>'), "'b', which is no link"),
        ("<include><uri>model://car</uri></include>", "may include itself"),
    ],
)
def test_what_cannot_be_read_says_why(tmp_path, text, words):
    with pytest.raises(GabaritesError, match=words):
        read_model(write(tmp_path, {"car/model.sdf": model(text)}))


def test_a_folder_run_passes_over_xml_and_scenes_that_are_not_models(tmp_path):
    path = write(
        tmp_path, {"model.sdf": FRAMES, "package.xml": "<package/>", "menu.tscn": "[gd_scene format=3]"}
    )
    assert models_in([tmp_path]) == [path]


def test_mutated_files_give_a_model_or_our_error(tmp_path):
    assert check_mutations(write(tmp_path, {"model.sdf": FRAMES}), 70) == {"model", "error"}


def test_a_name_that_a_link_and_a_joint_share_means_the_link(tmp_path):
    ball = "<geometry><sphere><radius>1</radius></sphere></geometry>"
    ghost = "<surface><contact><collide_bitmask>0x00</collide_bitmask></contact></surface>"
    text = f"""<sdf version="1.5"><model name="m">
<link name="a"><pose>0 0 5 0 0 0</pose><collision name="c">{ball}</collision></link>
<link name="b"><collision name="ghost">{ball}{ghost}</collision></link>
<joint name="a" type="fixed"><parent>a</parent><child>b</child></joint></model></sdf>"""
    source = read_model(write(tmp_path, {"a.sdf": text}))
    assert shape_bounds(source) == {"c": [[-1, -1, 4], [1, 1, 6]]}
    assert source.ignored_shapes == (("b/ghost", "its collide_bitmask is 0"),)
