import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fitting.meshes import car
from gabarites.fitting import cache
from gabarites.fitting.fit import fit_gabarites
from gabarites.fitting.search import ladder as search
from oracles import capsule_rows

CAR = car()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GABARITES_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def fits_made(monkeypatch):
    made, real = [], search.enclosing_capsule
    monkeypatch.setattr(search, "enclosing_capsule", lambda points: made.append(points) or real(points))
    return made


def enclosing(count=1, vertices=CAR[0], faces=CAR[1]):
    return capsule_rows(fit_gabarites(vertices, faces, "enclose", count))


def test_a_fit_and_the_smaller_ones_are_made_once(fits_made):
    first = enclosing(3)
    np.testing.assert_array_equal(enclosing(3), first)
    assert len(enclosing(2)) <= 2
    assert len(fits_made) == 1


def test_another_mesh_fit_or_algorithm_is_a_miss(fits_made, monkeypatch):
    first = enclosing()
    assert capsule_rows(fit_gabarites(*CAR, "snug", 1))[0, 6] < first[0, 6]
    enclosing(vertices=CAR[0] * (1, 1.1, 1))
    enclosing(faces=CAR[1][1:])
    monkeypatch.setattr(cache, "_algorithm_digest", lambda: b"another")
    enclosing()
    assert len(fits_made) == 4


@pytest.mark.parametrize("damage", [lambda _: b"", lambda good: good[:-8], lambda good: good[:-1] + b"\x7f"])
def test_a_damaged_file_is_made_again(folder, fits_made, damage):
    first = enclosing()
    (file,) = folder.glob("fits/*")
    file.write_bytes(damage(file.read_bytes()))
    for _ in range(2):
        np.testing.assert_array_equal(enclosing(), first)
    assert len(fits_made) == 2


def test_an_unwritable_cache_is_no_error(folder, fits_made):
    folder.write_text("a file where the folder should be")
    np.testing.assert_array_equal(enclosing(), enclosing())
    assert len(fits_made) == 2


def test_writers_at_once_leave_one_whole_file(folder, fits_made):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(enclosing, [1] * 4))
    fits_made.clear()
    np.testing.assert_array_equal(results, [enclosing()] * 4)
    assert not fits_made
    assert len(list(folder.glob("fits/*"))) == 1


def test_the_default_folder_is_the_users_cache(monkeypatch, tmp_path):
    monkeypatch.delenv("GABARITES_CACHE_DIR")
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda name, _: str(tmp_path / name))
    enclosing()
    assert len(list(tmp_path.glob("gabarites/fits/*"))) == 1


def test_the_default_load_brings_in_no_kernel_but_those_that_read():
    script = """
import sys
from gabarites import ModelLoader
from gabarites.kernels.registry import KernelGroup, imported_kernels
ModelLoader().load_model_standard("builtin:sedan.obj")
assert {each.group for each in imported_kernels(list(KernelGroup)) if each.is_ready} == {KernelGroup.LOAD}
assert "trimesh" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
