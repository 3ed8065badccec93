"""Kernels raise where they would otherwise crash, or read memory that is not theirs."""

import os
import subprocess
import sys

import pytest

KERNELS = """
from gabarites.geometry.vectors import vector_at
from gabarites.kernels.memory import table_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import lane, two_columns
from gabarites.kernels.types import Floats2

@kernel(KernelGroup.SOLIDS)
def optional(x: float) -> float:
    return 2 * x

@inlined
def inner(x):
    return optional(x) if x > 0 else x

@subroutine
def apply(function, x):
    return function(x) + 1

@kernel(KernelGroup.QUERY)
def middle(x: float) -> float:
    return apply(inner, x)

@kernel(KernelGroup.QUERY)
def outer(x: float) -> float:
    return middle(x) + 1

@subroutine
def last_of(table, row):
    return vector_at(table, row, 0)[2]

@kernel(KernelGroup.QUERY)
def read(table: Floats2, address: float, way: int, row: int) -> float:
    if way == 0:
        return last_of(table, row)
    if way == 1:
        return lane(two_columns(table, (0, 0, 0, row), 1)[1], 3)
    return last_of(table_at(address, 3), row)
"""

READ_PAST_THE_END = """
import numpy as np
from gabarites.kernels.memory import address_of
from samples import read
table = np.arange(9.0).reshape(3, 3)[:2]
for way in range(3):
    for row in (1, 2):
        try:
            print(read(table, address_of(table), way, row), flush=True)
        except IndexError:
            print("IndexError", flush=True)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "samples.py").write_text(KERNELS)

    def run(script, check_bounds):
        environment = {**os.environ, "GABARITES_CHECK_BOUNDS": check_bounds}
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return run


def test_an_optional_kernel_that_is_not_prepared_raises_through_subroutines_and_kernels(run):
    script = """
from samples import optional, outer
print(outer(-5.0))
try:
    outer(5.0)
except RuntimeError as error:
    print(error)
optional.prepare()
print(outer(5.0))
"""
    message = "the kernel samples:optional was called before prepare(KernelGroup.SOLIDS)"
    assert run(script, check_bounds="0") == ["-3.0", message, "12.0"]


def test_the_checked_mode_reports_an_index_out_of_bounds_and_has_its_own_cache(run):
    assert run(READ_PAST_THE_END, check_bounds="0") == ["5.0", "8.0"] * 3
    lines = run(READ_PAST_THE_END, check_bounds="1")
    assert [line for line in lines if "raised in" not in line] == ["5.0", "IndexError"] * 3
    assert lines[1:3] == ["  raised in gabarites.geometry.vectors.vector_at", "  raised in samples.last_of"]
