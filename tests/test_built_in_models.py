"""The committed models are what their script writes, and keep to the conventions that the viewer expects."""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

MODELS = Path(__file__).parents[1] / "models"

# Width over the mirrors, height and length, in metres.
CARS = {
    "sedan": (1.96, 1.45, 4.7),
    "hatchback": (1.86, 1.49, 3.86),
    "sports": (1.98, 1.2, 4.46),
    "pickup": (2.16, 1.86, 5.4),
    "van": (2.22, 2.3, 5.2),
    "bus": (2.7, 3.02, 8),
}
DEMOS = {
    "demo/tank": (2.9, 2.26, 6.5),
    "demo/shell": (0.1, 0.1, 0.5),
    "demo/locomotive": (2.4, 3.5, 7),
    "demo/tank_wagon": (2.3, 3.41, 6),
    "demo/track": (2.4, 0.2, 1),
    "demo/tractor": (2.9, 3.7, 6),
    "demo/semi_trailer": (2.54, 4, 13.6),
}
SIZES = CARS | DEMOS
NUMBER = re.compile(r"-?\d+\.?\d*")


@cache
def parts(name):
    """Each part's triangles, as an array of (triangle, corner, position then normal)."""
    vectors, triangles = {"v": [], "vn": []}, {}
    for keyword, *words in map(str.split, (MODELS / f"{name}.obj").read_text().splitlines()):
        if keyword in vectors:
            vectors[keyword].append([float(word) for word in words])
        elif keyword == "o":
            part = triangles[words[0]] = []
        elif keyword == "f":
            corners = (word.split("//") for word in words)
            part.append([vectors["v"][int(v) - 1] + vectors["vn"][int(n) - 1] for v, n in corners])
    return {part: np.array(corners) for part, corners in triangles.items()}


def triangles(name):
    return np.concatenate(list(parts(name).values()))


def points(corners):
    return corners[..., :3].reshape(-1, 3)


def model_files(folder):
    return sorted(
        path.relative_to(folder)
        for kind in ("obj", "mtl", "csv", "urdf")
        for path in folder.rglob(f"*.{kind}")
    )


def test_the_committed_files_are_what_the_script_writes(tmp_path):
    subprocess.run([sys.executable, MODELS / "make_models.py", tmp_path], check=True)
    assert model_files(tmp_path) == model_files(MODELS)
    for file in model_files(MODELS):
        written, committed = (tmp_path / file).read_text(), (MODELS / file).read_text()
        same_words = NUMBER.sub("", written) == NUMBER.sub("", committed)
        assert same_words, f"{file} is stale: run models/make_models.py"
        numbers = [np.array(NUMBER.findall(text), float) for text in (written, committed)]
        np.testing.assert_allclose(*numbers, rtol=0, atol=0.0011, err_msg=str(file))


@pytest.mark.parametrize("name", SIZES)
def test_triangle_budget(name):
    fewest, most = (1, 99) if name in ("demo/shell", "demo/track") else (1000, 3000)
    assert fewest <= len(triangles(name)) <= most


@pytest.mark.parametrize("name", SIZES)
def test_is_true_to_scale_and_stands_centred_on_the_ground(name):
    low, high = points(triangles(name)).min(0), points(triangles(name)).max(0)
    assert high - low == pytest.approx(SIZES[name], abs=0.01)
    assert (low[0], low[1], low[2]) == pytest.approx((-high[0], 0, -high[2]), abs=1e-4)


@pytest.mark.parametrize("name", SIZES)
def test_is_mirror_symmetric(name):
    corners = triangles(name).reshape(-1, 6)
    gaps, _ = KDTree(corners).query(corners * (-1, 1, 1, -1, 1, 1))
    assert gaps.max() < 0.002


@pytest.mark.parametrize("name", SIZES)
def test_faces_wind_the_way_their_normals_point(name):
    corners = triangles(name)
    a, b, c = corners[..., :3].transpose(1, 0, 2)
    assert np.einsum("tk,tck->tc", np.cross(b - a, c - a), corners[..., 3:]).min() > -1e-5
    assert np.linalg.norm(corners[..., 3:], axis=2) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("name", SIZES)
def test_no_part_is_inside_out(name):
    for part, corners in parts(name).items():
        volume = np.linalg.det(corners[..., :3] - points(corners).mean(0)).sum() / 6
        assert volume > 0, part


@pytest.mark.parametrize("name", CARS)
def test_the_body_has_no_cracks_to_be_seen_from_above(name):
    """Only flat floors, such as the cockpit's, may meet their neighbours part way along an edge."""
    body = parts(name)["body"]
    edges = [[(*corners[i - 1, :3], *corners[i, :3]) for i in range(3)] for corners in body]
    reversed_edges = {edge[3:] + edge[:3] for triangle in edges for edge in triangle}
    sloping = (body[..., 4].min(1) > 0.3) & (np.ptp(body[..., 1], axis=1) > 0)
    assert [edge for i in np.flatnonzero(sloping) for edge in edges[i] if edge not in reversed_edges] == []


@pytest.mark.parametrize("name", CARS)
@pytest.mark.parametrize(("side", "x"), [("left", 1), ("right", -1)])
def test_wheels_and_mirrors_are_where_their_names_say(name, side, x):
    assert (points(parts(name)[f"mirror_{side}"])[:, 0] * x > 0).all()
    for end, z in (("front", 1), ("rear", -1)):
        wheel = points(parts(name)[f"wheel_{end}_{side}"])
        assert (wheel[:, [0, 2]] * (x, z) > 0).all()
        assert wheel[:, 1].min() == 0


@pytest.mark.parametrize("name", CARS)
def test_cars_have_paint_glass_and_lamps(name):
    _, *blocks = (MODELS / f"{name}.mtl").read_text().split("newmtl ")
    materials = {block.split()[0]: block for block in blocks}
    assert len(materials) <= 9
    assert "\nNs " in materials["paint"]
    assert "\nd 0." in materials["glass"]
    assert all("\nKe " in materials[lamp] for lamp in ("head_lamp", "tail_lamp"))


def test_the_muzzle_is_where_shells_start():
    gun = points(parts("demo/tank")["gun"])
    muzzle = gun[gun[:, 2] == 3.25]
    assert (muzzle.min(0) + muzzle.max(0))[:2] / 2 == pytest.approx((0, 1.7))


@pytest.mark.parametrize("name", ["demo/locomotive", "demo/tank_wagon"])
def test_rolling_stock_fits_the_track_and_couples(name):
    rails, stock = points(parts("demo/track")["rails"]), points(triangles(name))
    assert abs(rails[rails[:, 1] == 0.2, 0]).min() == pytest.approx(1.435 / 2)
    assert abs(stock[stock[:, 1] == 0, 0]).min() == pytest.approx(1.435 / 2)
    coupler = stock[abs(stock[:, 2]) == SIZES[name][2] / 2, 1]
    assert (coupler.min() + coupler.max()) / 2 == pytest.approx(1)
