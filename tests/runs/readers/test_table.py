"""Tables as people save them give the same run as a clean one, or a message that names the cause."""

import numpy as np
import pytest

from gabarites import GabaritesError, Run
from gabarites.runs import limits

CLEAN = """time,id,x,y,heading,length,width
0,a,1.5,2,0,4.5,1.8
0,b,20,-3.25,1.5,12,2.5
0.5,a,6.5,2,0,4.5,1.8
0.5,b,20.2,-0.25,1.5,12,2.5
"""
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def load(tmp_path):
    def loaded(content, **options):
        path = tmp_path / "run.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Run.load(path, **options)

    return loaded


def assert_is_the_clean_run(run):
    scene = run.scene_at(0.25)
    a, b = sorted(scene.subjects, key=lambda subject: subject.name)
    assert (a.name, b.name, run.start, run.end) == ("a", "b", 0, 0.5)
    np.testing.assert_allclose([a.position, b.position], [(4, 0, -2), (20.1, 0, 1.75)], atol=1e-9)
    np.testing.assert_allclose([a.yaw, b.yaw], [90, np.degrees(1.5) + 90], atol=1e-3)
    np.testing.assert_allclose(a.velocity, (10, 0, 0))
    np.testing.assert_allclose(b.gabarites_on_load.box.size[[0, 2]], (2.5, 12))


SAVED_FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted commas": '"'
    + CLEAN.strip().replace(",", '";"').replace("\n", '"\n"').replace(".", ",").replace(";", ",")
    + '"',
    "titled": "Run 7, with x and y\n\n"
    + CLEAN.upper().replace("A,", "a,").replace("B,", "b,")
    + ",,,,,,\n\n",
    "backwards": "\n".join([HEADER, *reversed(ROWS)]),
    "joined": "\n".join([HEADER, *ROWS[:3], "# restarted", HEADER, *ROWS[2:]]),
    "row of units": "\n".join([HEADER, "s,,m,[m],(rad)", *ROWS]),
    "numpy": "# " + CLEAN,
    "marked": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "code page": ("Versuch für 90°\n" + CLEAN).encode("cp1252"),
    "typeset": CLEAN.replace("-", "\u2212"),
    "notes": "\n".join([f"note,{HEADER}", *(f'"two, and\nmore",{row}' for row in ROWS)]),
    "interaction": "track_id,timestamp_ms,x,y,psi_rad,length,width\n"
    "a,0,1.5,2,0,4.5,1.8\na,500,6.5,2,0,4.5,1.8\nb,0,20,-3.25,1.5,12,2.5\nb,500,20.2,-0.25,1.5,12,2.5",
    "units": "T [s];ID;X (mm);y_m;Heading (deg);Length;Width\n"
    "0;a;1 500;2;0;4,5;1,8\n0,5;a;6.500,0;2;0;;\n"
    "0;b;20000;-3,25;85,9437;12;2,5\n0,5;b;20200;-0,25;85,9437;12;2,5",
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_any_way_of_saving_gives_the_same_run(load, form):
    run = load(SAVED_FORMS[form])
    assert_is_the_clean_run(run)
    assert run.warnings == ()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no header"),
        (HEADER, "line 1: there are no rows"),
        ("title\n" + CLEAN.replace("heading", "yaw"), "line 2: there is no column heading"),
        ("t,id,x,y,z,qx,qy,qz\n0,a,0,0,0,0,0,0", "no column qw"),
        ("t,id,x,y,z,qx,qy,qz,qw\n0,a,0,0,0,0,90,0,0", "line 2: .* not a unit quaternion"),
        (CLEAN.replace("length", "x"), "two columns are called 'x'"),
        (CLEAN.replace(",x,", ",x (furlongs),"), "unit of 'x .furlongs.'"),
        (
            CLEAN + "\n0.5,a,7,2,0,4.5,1.8",
            "line 7: 'a' has two poses at the time 0.5 s; the other is on line 4",
        ),
        (CLEAN.replace(",1.5,12", ",86,12"), "line 3: heading is 86, which looks like degrees"),
        (CLEAN.replace("6.5", "six"), "line 4: x must be a number, not 'six'"),
        (CLEAN.replace("6.5", ""), "line 4: x has no value"),
        (CLEAN.replace("6.5", "inf"), "line 4: x is inf, which is over the limit"),
        (CLEAN.replace("6.5,2,0", "6.5,2,"), "line 4: heading has no value"),
        (CLEAN.replace("6.5", "6,5"), "line 4: it has 8 cells"),
        (CLEAN.replace("6.5", '"6,500"'), "different decimal marks"),
        (CLEAN.replace("0.5,a", "0.5,"), "line 4: id is empty"),
        (CLEAN.replace("6.5,2,0,4.5,1.8", "6.5"), "line 4: it has too few cells"),
        (CLEAN.replace("12", "-12"), "line 3: length is negative"),
    ],
)
def test_a_fault_is_named_with_its_line(load, content, words):
    with pytest.raises(GabaritesError, match=words):
        load(content)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("t,id,x,y,heading,type\n0,a,0,0,0,City bus", "size of 'a' is assumed ('a' is 12 x 2.5 x 3.4 m)"),
        (CLEAN.replace("0.5,a", "0.5,A"), "ids 'a' and 'A' are taken as two"),
        (CLEAN + "1,a,11", "last row, on line 6, is cut short"),
        (CLEAN.replace("2,0,4.5", "2,0,4.9", 1), "size of 'a' changes"),
        (CLEAN.replace("heading", "heading_deg").replace("6.5,2", "1.6,2"), "looks like radians"),
        (CLEAN + "1,a,11.5,2,0,4.5,1.8\n60,a,-90,2,0,4.5,1.8", "samples of 'a' have a long pause"),
    ],
)
def test_a_guess_gets_a_warning(load, content, words):
    (warning,) = load(content).warnings
    assert words in warning


def test_radians_that_were_never_wrapped_are_no_degrees(load):
    angles = np.arange(0, 40, 0.2)
    rows = [f"{angle},a,{10 * np.sin(angle)},{-10 * np.cos(angle)},{angle},4,2" for angle in angles]
    assert load("\n".join([HEADER, *rows])).warnings == ()


def test_an_agent_with_no_heading_faces_its_way(load):
    run = load(CLEAN + "0,walker,0,0,,,\n0.5,walker,0,1,,,")
    assert abs(run.scene_at(0.1).subjects[2].yaw) == pytest.approx(180)
    assert "face the way that they go" in run.warnings[0]


@pytest.mark.parametrize(("reference", "x"), [("centre", 1.5), ("front", -0.75), ("rear-axle", 2.85)])
def test_the_logged_point_is_moved_to_the_middle(load, reference, x):
    run = load(CLEAN, reference=reference)
    assert run.scene_at(0).positions[0] == pytest.approx((x, 0, -2))
    assert len(run.warnings) == (reference == "rear-axle")


@pytest.mark.parametrize("limit", ["FILE_BYTES", "SAMPLES", "AGENTS"])
def test_a_run_past_a_limit_is_refused(load, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(GabaritesError, match=r"over the limit of 1$"):
        load(CLEAN)


def test_a_mangled_table_gives_a_run_or_our_own_error(load):
    random = np.random.default_rng(0)
    outcomes = set()
    for _ in range(150):
        content = bytearray(CLEAN.encode())
        for place in random.integers(len(content), size=random.integers(1, 4)):
            content[place] = random.choice(list(b',;."\n\r\0\xff e-9#'))
        try:
            outcomes.add(np.isfinite(load(bytes(content))._info.tracks.rotations).all())
        except GabaritesError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
