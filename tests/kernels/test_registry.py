import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import GenericAlias
from typing import Annotated

import numpy as np
import pytest

import gabarites
from gabarites.kernels.registry import all_kernels
from gabarites.kernels.types import numba_type
from gabarites.kernels.workers import cores
from gabarites.scene.storage.poses import store_poses

DISTANCE = (
    "import gabarites; print(gabarites.segment_distance((0, 0, 0), (2, 0, 0), (1, 3, -1), (1, 3, 1))[0])"
)


def run(script, cache=None):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)} if cache else None
    return subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_every_kernel_is_registered_with_a_signature():
    sources = (Path(gabarites.__file__).parent).rglob("*.py")
    declared = sum(len(re.findall(r"(?m)^@kernel\(", path.read_text("utf-8"))) for path in sources)
    assert len([each.declared for each in all_kernels()]) == declared


@pytest.mark.parametrize("wrong", [np.zeros((1, 3), np.int64), np.zeros(3), np.zeros((2, 6))[:, ::2]])
def test_other_types_are_refused_and_never_misread(wrong):
    turns = np.array([[0, 0, 0, 1.0]])
    assert store_poses(np.zeros((1, 3)), turns, np.empty((1, 3)), np.empty((1, 4)))
    with pytest.raises(TypeError, match="argument 0 must be"):
        store_poses(wrong, turns, np.empty((1, 3)), np.empty((1, 4)))


def test_an_array_is_read_as_numpy_before_and_since_2_5_spells_it():
    nested, flat = np.ndarray[tuple[int, ...], np.dtype[np.int16]], GenericAlias(np.ndarray, np.int16)
    assert [str(numba_type(Annotated[each, 2])) for each in (nested, flat)] == ["array(int16, 2d, C)"] * 2


def test_capsules_bring_in_nothing_for_other_kinds():
    script = """
from gabarites import Gabarites, Scene
from gabarites.kernels.registry import KernelGroup, imported_kernels
scene = Scene()
scene.add_many(Gabarites.from_capsules([((0, 0, 0), (0, 0, 1), 1)] * 2), [(0, 0, 0), (1, 0, 0)])
scene.step(0.1), scene.resolve(), scene.cast_ray((0, 0, 0), (1, 0, 0))
print({each.is_ready for each in imported_kernels([KernelGroup.SOLIDS])})
scene.add(Gabarites.from_box((9, 9, 9)))
print(len(scene.check_collisions()))
"""
    assert run(script).split() == ["{False}", "2"]


def test_a_damaged_cache_is_a_miss(tmp_path):
    assert run(DISTANCE, tmp_path) == "3.0\n"
    (file,) = tmp_path.rglob("*.nbc")
    good = file.read_bytes()
    file.write_bytes(damaged := good[:1024] + bytes(4096) + good[5120:])
    assert run(DISTANCE, tmp_path) == "3.0\n"
    assert file.read_bytes() != damaged
    written = file.stat().st_mtime_ns
    assert run(DISTANCE, tmp_path) == "3.0\n" and file.stat().st_mtime_ns == written


@pytest.mark.skipif(sys.platform != "linux" or cores() < 2, reason="looks for a worker in /proc")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_no_worker_outlives_its_command(tmp_path, ending):
    def is_running(pid):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
        return False

    def children_of(pid):
        return [
            child
            for each in Path(f"/proc/{pid}/task").glob("*/children")
            for child in each.read_text().split()
        ]

    command, environment = (
        [sys.executable, "-m", "gabarites", "--compile"],
        {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)},
    )
    with subprocess.Popen(command, env=environment) as parent:
        while not (workers := children_of(parent.pid)) or not any(tmp_path.rglob("*.nbc")):
            assert parent.poll() is None
            time.sleep(0.05)
        parent.send_signal(getattr(signal, ending))
    deadline = time.monotonic() + 60
    while any(map(is_running, workers)):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_workers_compile_behind_a_script_and_do_not_run_it_again(tmp_path):
    script = tmp_path / "game.py"
    script.write_text("""
import contextlib
import gabarites
from gabarites.geometry import distances
from gabarites.kernels.registry import Kernel
from gabarites.kernels.workers import Workers

open(__file__ + ".log", "a").write("ran ")
kernels = [each for each in vars(distances).values() if isinstance(each, Kernel)]
Kernel.build = None  # so that only a worker can compile
with contextlib.closing(Workers(kernels, takes_part=False)):
    print(gabarites.segment_distance((0, 0, 0), (2, 0, 0), (1, 3, -1), (1, 3, 1))[0])
""")
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, script], env=environment, text=True) == "3.0\n"
    assert (tmp_path / "game.py.log").read_text() == "ran "


@pytest.mark.skipif(sys.platform != "linux", reason="it looks in /proc")
def test_a_worker_does_not_wait_on_standard_input():
    command = [sys.executable, "-m", "gabarites.kernels.workers"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        worker.stdout.readline()
        assert Path(f"/proc/{worker.pid}/fd/0").readlink() == Path(os.devnull)
    assert worker.returncode == 0


def test_plain_tuples_take_the_quick_way_in_long_after_a_kernel_was_prepared():
    script = """
import gc
from gabarites import Gabarites, Scene
from gabarites.kernels.registry import Kernel

scene = Scene((20, 20))
scene.add(Gabarites.from_capsules([((0, 0, 0), (0, 0, 1), 1)]))
scene.resolve()
gc.collect()
scene.step(0.1)
checked, check = [], Kernel._compile_for_args
Kernel._compile_for_args = lambda self, *arguments: checked.append(self.name) or check(self, *arguments)
scene.step(0.1)
print(checked)
"""
    assert run(script).strip() == "[]"
