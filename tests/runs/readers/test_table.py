"""Tables as people save them give the same run as a clean one, or a message that names the cause."""

import gzip

import duckdb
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
        ("title\n" + CLEAN.replace(",y,", ",why,"), "line 2: there is no column y"),
        ("t,id,x,y,z,qx,qy,qz\n0,a,0,0,0,0,0,0", "no column qw"),
        ("t,id,x,y,z,qx,qy,qz,qw\n0,a,0,0,0,0,90,0,0", "line 2: .* not a unit quaternion"),
        (CLEAN.replace("length", "x"), "two columns are called 'x'"),
        (CLEAN.replace(",x,", ",x (furlongs),"), "unit of 'x .furlongs.'"),
        (
            CLEAN + "\n0.5,a,7,2,0,4.5,1.8",
            "line 7: 'a' has two poses at the time 0.5 s; the other is on line 4",
        ),
        (CLEAN.replace("6.5", "six"), "line 4: x must be a number, not 'six'"),
        (CLEAN.replace("6.5", ""), "line 4: x has no value"),
        (CLEAN.replace("6.5", "1e12"), "line 4: x is 1e12, which is over the limit"),
        (CLEAN.replace("6.5,2,0", "6.5,2,"), "line 4: heading has no value"),
        (CLEAN.replace("6.5", "6,5"), "line 4: it has more cells"),
        (CLEAN.replace("6.5", "6,5,0,0"), "line 4: it has more cells"),
        (CLEAN.replace("6.5", '"6.5'), "line 4: .* a quote that is never closed"),
        (SAVED_FORMS["notes"].replace("6.5", "six").replace("\n", "\n\n# note\n", 1), "line 9: x must be"),
        (CLEAN.replace("6.5", '"6,500"'), "different decimal marks"),
        (CLEAN.replace("0.5,a", "0.5,"), "line 4: id is empty"),
        (CLEAN.replace("6.5,2,0,4.5,1.8", "6.5"), "line 4: y has no value"),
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
        (CLEAN.replace(",1.5,12", ",86,12"), "heading is read as degrees anticlockwise from +x"),
        (CLEAN + "#1,a,11.5,2,0,4.5,1.8", "start with #, as on line 6, are left out"),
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


@pytest.mark.parametrize("last", ["1.8", ""])
def test_a_row_that_starts_with_a_hash_is_a_comment_unless_it_is_quoted(load, last):
    rows = [f"{name},0,{x},0,0,4.5,{last}" for x, name in enumerate(["#1", '"#2"', "car#3"])]
    assert load("\n".join(["id,time,x,y,heading,length,width", *rows])).ids == ("#2", "car#3")


def test_a_table_with_no_headings_follows_the_travel_but_no_jitter_jump_or_reversal():
    times = np.arange(0, 12, 0.1)
    y = np.interp(times, (0, 4, 8, 12), (0, 20, 20, 10))
    x = np.random.default_rng(0).normal(0, 0.01, len(times)) + 50 * (times > 6)
    run = Run.load({"t": times, "id": ["a"] * len(times), "x": x, "y": y})
    yaws = [run.scene_at(time).subjects[0].yaw for time in times[::5]]
    np.testing.assert_allclose(np.cos(np.radians(yaws)), -1, atol=0.01)


COLUMNS = {title: [row.split(",")[k] for row in ROWS] for k, title in enumerate(HEADER.split(","))}
ARRAYS = {title: np.array(cells, str if title == "id" else float) for title, cells in COLUMNS.items()}


@pytest.mark.parametrize("form", ["text", "arrays", "lists", "data frame", "durations"])
def test_a_table_in_memory_gives_the_same_run(form):
    table = COLUMNS if form == "text" else ARRAYS
    if form == "lists":
        table = {title: column.tolist() for title, column in ARRAYS.items()} | {
            "height": [None, 3, None, 3],
            "seed": 7,
        }
    elif form == "data frame":
        table = pytest.importorskip("pandas").DataFrame(ARRAYS).iloc[::-1]
    elif form == "durations":
        table = ARRAYS | {"time": np.array([0, 0, 500, 500], "timedelta64[ms]")}
    assert_is_the_clean_run(Run.load(table))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (ARRAYS | {"x": [1, 2, "far", 4]}, "the table, row 3: x must be a number, not 'far'"),
        (ARRAYS | {"id": ["a", None, "a", "b"]}, "row 2: id is empty"),
        (ARRAYS | {"y": [1, 2]}, "'y' must have one value for each row"),
        ({title: [] for title in ARRAYS}, "no rows"),
        ({}, "there is no column time"),
        ([1, 2], "a run is a file, a mapping"),
    ],
)
def test_a_fault_in_memory_is_named(table, words):
    with pytest.raises(GabaritesError, match=words):
        Run.load(table)


def test_parquet_and_gzip_give_the_same_run_whatever_the_name_of_the_file(tmp_path):
    (tmp_path / "run[1].csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert_is_the_clean_run(Run.load(tmp_path / "run[1].csv.gz"))
    for name, x in ("run[1].parquet", ARRAYS["x"]), ("run1.parquet", 0 * ARRAYS["x"]):
        with duckdb.connect() as database:
            database.register("run", ARRAYS | {"x": x}).table("run").write_parquet(str(tmp_path / name))
    assert_is_the_clean_run(Run.load(tmp_path / "run[1].parquet"))
    (tmp_path / "bad.parquet").write_text(CLEAN)
    with pytest.raises(GabaritesError, match="not a table, or cut short"):
        Run.load(tmp_path / "bad.parquet")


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
    for _ in range(60):
        content = bytearray(CLEAN.encode())
        for place in random.integers(len(content), size=random.integers(1, 4)):
            content[place] = random.choice(list(b',;."\n\r\0\xff e-9#'))
        try:
            outcomes.add(np.isfinite(load(bytes(content))._recorded.tracks.rotations).all())
        except GabaritesError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
