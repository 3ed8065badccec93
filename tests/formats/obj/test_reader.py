import random

import numpy as np
import pytest

from gabarites import GabaritesError, ModelLoader
from gabarites.formats import limits, text
from gabarites.formats.reading import read_model
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.loading.draw_jobs import corner_normals
from gabarites.loading.options import LoadOptions
from gabarites.loading.stance.standing import stand_up
from loading.vehicles import CAR, write_obj

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "car.obj").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_model(tmp_path / "car.obj")

    return read


def spelled(parts, rng):
    comma, group = rng.random() < 0.3, rng.choice("og")

    def number(value):
        word = rng.choice(["{:.6f}", "{:+.6f}", "{:.7e}", "{:.7E}", "{:.20f}", "{!r}"]).format(value)
        word = (
            word.replace("0.", ".")
            if word.startswith(("0.", "-0.")) and value and rng.random() < 0.3
            else word
        )
        return word.replace(".", ",") if comma else word

    def line(*words):
        gaps = [rng.choice([" ", " ", "\t", "   ", " \\\n  "]) for _ in words[1:]]
        body = words[0] + "".join(gap + word for gap, word in zip(gaps, words[1:]))
        return (
            rng.choice(["", "", " ", "\t"]) + body + rng.choice(["", "", " ", " # f 1 2 3", "\n", "\n# C:\\"])
        )

    lines, count = ["vt 0 0", "vn 0 1 0"], 0
    for name, (vertices, polygons) in parts.items():
        lines += [line(group, name), line("v", "9", "9", "nan")]
        lines += [line("v", *map(number, row), *rng.choice([[], ["1"]])) for row in vertices.tolist()]
        first, count = count + 2, count + 1 + len(vertices)
        for polygon in polygons:
            form = rng.choice(["{}", "{}/1", "{}//1", "{}/1/1", "{}/-1/-1", "{}//"])
            lines.append(line("f", *(form.format(first + i - rng.choice([0, count + 1])) for i in polygon)))
        lines.append(line("l", "1", "2"))
    content = rng.choice(["", "\ufeff"]) + "\n".join(lines).replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    return content.encode(rng.choice(["utf-8", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le"]))


@pytest.mark.parametrize("seed", range(40))
def test_any_spelling_gives_the_same_mesh(seed, read, tmp_path, monkeypatch):
    plain = read_model(write_obj(tmp_path / "plain.obj", CAR)).mesh
    rng = random.Random(seed)
    monkeypatch.setattr(text, "_BLOCK_BYTES", rng.choice([257, 1001, 1 << 20]))
    source = read(spelled(CAR, rng))
    assert source.warnings == ()
    assert source.mesh.part_names == tuple(CAR)
    np.testing.assert_allclose(source.mesh.vertices, np.vstack([v for v, _ in CAR.values()]), atol=1e-15)
    np.testing.assert_array_equal(source.mesh.faces, plain.faces)


def test_a_mutated_file_gives_a_model_or_our_error(tmp_path):
    rng = random.Random(1)
    library = b"newmtl a\nKd 1 0 0\nd 0.5\nNs 10\nmap_Kd -s 2 2 1 a.png\n"
    original = b"mtllib car.mtl\nusemtl a\ns 1\n" + write_obj(tmp_path / "car.obj", CAR).read_bytes()
    scraps = [
        b"\0",
        b"\\",
        b"\n",
        b"/",
        b"-",
        b"e999",
        b"nan",
        b"9" * 30,
        b"\xff",
        b"#",
        b" ",
        b"\nf 1 1 1\n",
    ]
    loaded = 0
    for _ in range(80):
        for name, content in (("car.obj", original), ("car.mtl", library)):
            for _ in range(rng.randint(1, 3)):
                at = rng.randrange(len(content) + 1)
                content = content[:at] + rng.choice(scraps) + content[at + rng.choice([0, 0, 1, 9, 9999]) :]
            (tmp_path / name).write_bytes(content)
        try:
            model = ModelLoader(fit="classic").load_model_standard(tmp_path / "car.obj")
        except GabaritesError as error:
            assert "car.obj" in str(error) and "\n" not in str(error)
        else:
            loaded += 1
            assert all(np.isfinite(job.normals).all() for job in model.draw_jobs)
    assert 10 < loaded < 80


@pytest.mark.parametrize(
    "word", ["nan", "-nan(ind)", "1.#QNAN", "-1.#IND00", "1,#INF", "1e999", "1.2.3", "1e", ""]
)
def test_a_broken_vertex_is_an_error_only_if_it_is_used(read, word):
    content = f"{TRIANGLE}v 0 0 {word}\nvn {word} 0 0\nf 1//1 2//1 "
    assert np.abs(corner_normals(read(content + "3//1").mesh)[..., 2]).min() == 1
    with pytest.raises(GabaritesError, match=r"car\.obj, line 4: a vertex"):
        read(content + "4//1")


@pytest.mark.parametrize("face", ["1 2 4", "0 1 2", "1 2 -4", "1 2 3.5", "1 2 x", "1 2 " + "9" * 30])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_bad_face_is_quoted_with_its_line(read, face, end):
    with pytest.raises(GabaritesError, match=f"line 7: .*'f {face}'"):
        read(f"{TRIANGLE}f 1 2 \\\n3\n\nf {face}\n".replace("\n", end))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no faces"),
        (TRIANGLE + "surf 0 1 0 1 1 2 3", "polygon mesh"),
        ("version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ("v 1,250 0.5 0\n" + TRIANGLE + "f 1 2 3", "line 1"),
        (TRIANGLE + "f" + " 1" * (limits.CORNERS_IN_A_FACE + 1), "corners in one face"),
    ],
    ids=range(5),
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(GabaritesError, match=cause):
        read(content)


def test_what_is_skipped_is_said(read):
    source = read(TRIANGLE + "f 1/5 2/5 3/5\nf 1 2\nvertex 1 2 3")
    assert len(source.mesh.faces) == 1
    assert sorted(warning.split(":")[0] for warning in source.warnings) == [
        f"car.obj, line {n}" for n in (4, 5, 6)
    ]


@pytest.mark.parametrize("start", range(9))
def test_concave_polygons_keep_their_area_count_and_winding(read, start):
    outline = [(0, 0), (1.5, 0), (3, 0), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2)]
    corners = " ".join(str((start + i) % 9 + 1) for i in range(9))
    mesh = read("".join(f"v {x} {y} 0\n" for x, y in outline) + f"f {corners}").mesh
    normals, areas = face_normals_and_areas(mesh.vertices, mesh.faces)
    assert len(areas) == 7
    assert areas @ normals[:, 2] == pytest.approx(5) == areas.sum()


@pytest.mark.parametrize(
    ("statements", "names"),
    [
        (["o car\ng body", "g roof"], ("body", "roof")),
        (["o body\ng paint", "o roof\ng paint"], ("body", "roof")),
        (["o a\ng x", "g y", "o b"], ("a/x", "a/y", "b")),
        (["", "g Material #25 # a note", "g default"], ("default", "Material #25")),
    ],
)
def test_part_names(read, statements, names):
    assert read(TRIANGLE + "".join(f"{each}\nf 1 2 3\n" for each in statements)).mesh.part_names == names


@pytest.mark.parametrize(
    ("name", "encoding"), [("Tür", "cp1252"), ("Колесо", "cp1251"), ("タイヤ", "cp932"), ("车轮", "gbk")]
)
def test_names_in_old_code_pages(read, name, encoding):
    source = read(f"{TRIANGLE}f 3 2 1\no {name}\nf 1 2 3".encode(encoding))
    assert [part.excluded for part in stand_up(source, LoadOptions(exclude=(name,))).parts] == [False, True]
    assert source.mesh.part_names[1] == name or encoding in ("cp1251", "gbk")  # too short to tell


@pytest.mark.parametrize("second", ["f 2 1 4", "f 1 2 4"])
@pytest.mark.parametrize(
    ("group", "rise", "smooth"), [("", 0.3, True), ("", 1, False), ("s 1", 1, True), ("s off", 0.3, False)]
)
def test_rebuilt_normals_honour_groups_and_creases(read, second, group, rise, smooth):
    second = second if rise < 1 else "f 2 1 4"
    normals = corner_normals(read(f"{TRIANGLE}v 0 -1 {rise}\n{group}\nf 1 2 3\n{second}").mesh)
    shared = normals[0, 0] @ normals[1, second.split().index("1") - 1]
    assert (abs(shared) > 0.9999) == smooth
