import pytest
import xacro

from formats.shapes import TETRAHEDRON, shape_bounds, write
from gabarites import GabaritesError
from gabarites.formats.folders import models_in, without_meshes_of_descriptions
from gabarites.formats.reading import read_model


def robot(body):
    return f'<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">\n{body}</robot>'


def link(size, name="body"):
    return f'<link name="{name}"><collision><geometry><box size="{size}"/></geometry></collision></link>'


WHEEL = robot("""<xacro:macro name="wheel" params="side width:=0.2 radius:=^ *origin">
<link name="wheel_${side}"><collision><xacro:insert_block name="origin"/>
<geometry><cylinder radius="${radius}" length="${width}"/></geometry></collision></link>
</xacro:macro>""")
CAR = robot(f"""<xacro:arg name="long" default="$(optenv CAR_LENGTH 4)"/>
<xacro:arg name="trailer" default="false"/>
<xacro:include filename="parts/w*.xacro" ns="parts"/>
<xacro:include filename="extras.xacro" optional="true"/>
<xacro:property name="sizes" value="${{xacro.load_yaml('../config/sizes.yaml')}}"/>
<xacro:property name="radius" value="${{sizes.wheel['radius']}}"/>
{link("$(arg long) ${max(sizes.widths) * cos(sizes.tilt) ** 2} $(eval long / 8)")}
<xacro:if value="$(arg trailer)">{link("9 9 9", "trailer")}</xacro:if>
<xacro:parts.wheel side="${{'left'.upper()}}" radius="${{radius}}">
<origin xyz="${{' '.join([str(x) for x in (1, 2, 3)])}}" rpy="${{math.pi / 2}} 0 0"/>
</xacro:parts.wheel>""")
PACKAGE = {
    "car/urdf/car.urdf.xacro": CAR,
    "car/urdf/parts/wheel.xacro": WHEEL,
    "car/config/sizes.yaml": "wheel: {radius: 0.3}\nwidths: [1, 2]\ntilt: !degrees 45\n",
}


def test_a_file_gives_what_the_real_xacro_makes_of_it(tmp_path):
    path = write(tmp_path, PACKAGE)
    source = read_model(path)
    expanded = write(tmp_path, {"car.urdf": xacro.process_file(str(path)).toxml()})
    assert shape_bounds(source) == shape_bounds(read_model(expanded))
    assert shape_bounds(source)["body"] == [[-2, -0.5, -0.25], [2, 0.5, 0.25]] and not source.unread
    assert {file.name for file in source.files} == {"car.urdf.xacro", "wheel.xacro", "sizes.yaml"}


def test_the_environment_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setenv("CAR_LENGTH", "40")
    assert shape_bounds(read_model(write(tmp_path, PACKAGE)))["body"][1][0] == 2
    with pytest.raises(GabaritesError, match="has no default"):
        read_model(write(tmp_path, {"a.xacro": robot(link("$(env CAR_LENGTH) 1 1"))}))


def test_named_packages_are_found_and_a_folder_opens_only_the_robot(tmp_path):
    mesh = '<mesh filename="file://$(find van)/meshes/body.obj"/>'
    files = {
        "src/van-main/urdf/van.xacro": robot('<xacro:include filename="$(find common)/urdf/all.xacro"/>'),
        "src/van-main/package.xml": "<package><name>van</name></package>",
        "src/van-main/meshes/body.obj": TETRAHEDRON,
        "src/van-main/urdf/unused.xacro": WHEEL,
        "src/other/common/urdf/all.xacro": robot('<xacro:include filename="body.xacro"/>'),
        "src/other/common/urdf/body.xacro": robot(link("1").replace('<box size="1"/>', mesh)),
    }
    path = write(tmp_path, files)
    assert shape_bounds(read_model(path)) == {"body": [[0, 0, 0], [1, 2, 3]]}
    assert without_meshes_of_descriptions(models_in([tmp_path])) == [path]


def test_a_missing_include_is_left_out_with_its_macros(tmp_path):
    text = robot(f'<xacro:include filename="$(find lidar)/a.xacro"/><xacro:lidar/>{link("1 1 1")}')
    source = read_model(write(tmp_path, {"a.xacro": text}))
    assert len(source.collision_shapes) == 1
    assert [("lidar/a.xacro" in part.cause, part.collides) for part in source.unread] == [(True, True)]


@pytest.mark.parametrize("size", ["1 1 1", "$(optenv SIZE 1 1 1)"])
def test_a_stray_tag_in_expanded_output_is_ignored_as_ros_does(tmp_path, size):
    source = read_model(write(tmp_path, {"a.urdf": robot("<xacro:sensor/>" + link(size))}))
    assert len(source.collision_shapes) == 1 and not source.unread
    assert "line 2: <xacro:sensor> was never expanded" in source.warnings[0]


def test_a_bad_shape_names_its_link_and_its_line_in_the_macro(tmp_path):
    files = PACKAGE | {"car/config/sizes.yaml": "wheel: {radius: big}\nwidths: [1]\ntilt: 0\n"}
    with pytest.raises(GabaritesError, match=r"line 4 of wheel\.xacro, in the link 'wheel_LEFT'"):
        read_model(write(tmp_path, files))


@pytest.mark.parametrize(
    "expression",
    [
        "${(lambda: 1)()}",
        "${len([x.__class__ for x in [1]])}",
        "${len(python.vars(xacro))}",
        "${len(python.type(1).mro())}",
        "${len(xacro.load_yaml.__globals__)}",
        "$(eval [x for x in [1]].__len__.__call__)",
        "${9 ** 9 ** 9}",
        "${sum(range(10 ** 12))}",
    ],
)
def test_an_expression_reaches_nothing_of_pythons_and_cannot_run_long(tmp_path, expression):
    with pytest.raises(GabaritesError, match=r"line 2: .*(not|too large|at most)"):
        read_model(write(tmp_path, {"a.xacro": robot(link(f"{expression} 1 1"))}))


@pytest.mark.parametrize(
    "folder", ["../../private", "$(find car)/../private", "$(find private)", "{}/private", "link"]
)
def test_nothing_outside_its_packages_is_read(tmp_path, folder):
    named = f'<xacro:property name="file" value="{folder.format(tmp_path)}/a.yaml"/>'
    files = {"car/urdf/a.xacro": robot(named + link("${load_yaml(file).n} 1 1")), "private/a.yaml": "n: 7"}
    path = write(tmp_path, files)
    (path.parent / "link").symlink_to(tmp_path / "private")
    with pytest.raises(GabaritesError, match=r"cannot find .* in its packages"):
        read_model(path)


def doubling(template, first):
    return first + "".join(template.format(new=f"n{level + 1}", old=f"n{level}") for level in range(40))


MACROS = doubling(
    '<xacro:macro name="{new}"><xacro:{old}/><xacro:{old}/></xacro:macro>', '<xacro:macro name="n0"/>'
)
TEXTS = doubling(
    '<xacro:property name="{new}" value="${{{old}}}${{{old}}}"/>', '<xacro:property name="n0" value="ha"/>'
)


@pytest.mark.parametrize(
    "body",
    [
        MACROS + "<xacro:n40/>",
        TEXTS + '<link name="${n40}"/>',
        '<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>',
        '<xacro:include filename="a.xacro"/>',
    ],
    ids=["macros", "texts", "recursion", "include"],
)
def test_expansion_is_limited(tmp_path, body):
    with pytest.raises(GabaritesError, match="over the limit"):
        read_model(write(tmp_path, {"a.xacro": robot(body)}))
