"""Our OBJ reader against trimesh's default, each in a process of its own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

_READERS = {
    "ours": ("from gabarites.formats.reading import read_model", "read_model(path).mesh.faces"),
    "trimesh": ("import trimesh", "trimesh.load(path).faces"),
}
# A small file goes first, so that imports and kernels are not timed. Linux's ru_maxrss would include
# the parent's peak, so the process's own is read where there is one.
_PROGRAM = """
import json, re, resource, sys, time
from pathlib import Path
{}
for path in map(Path, sys.argv[1:]):
    start = time.perf_counter()
    triangles = len({})
    seconds = time.perf_counter() - start
if sys.platform == "linux":
    peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
else:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps([triangles, seconds, peak]))
"""


def write_torus(path, triangles):
    """With v, vt and vn for every corner."""
    side = round((triangles / 2) ** 0.5)
    row, column = np.divmod(np.arange(side * side), side)
    u, v = 2 * np.pi * row / side, 2 * np.pi * column / side
    outward = np.column_stack([np.cos(u), 0 * u, np.sin(u)])
    normals = outward * np.cos(v)[:, None] + np.outer(np.sin(v), (0, 1, 0))
    a, b, c, d = (
        (row + i) % side * side + (column + j) % side + 1 for i, j in ((0, 0), (0, 1), (1, 1), (1, 0))
    )
    with path.open("w") as file:
        np.savetxt(file, 2 * outward + 0.6 * normals, "v %.6f %.6f %.6f")
        np.savetxt(file, np.column_stack([row, column]) / side, "vt %.6f %.6f")
        np.savetxt(file, normals, "vn %.4f %.4f %.4f")
        np.savetxt(
            file, np.column_stack([a, b, c, a, c, d]).reshape(-1, 3).repeat(3, axis=1), "f" + " %d/%d/%d" * 3
        )
    return path


def _measure(reader, *paths):
    command = [sys.executable, "-c", _PROGRAM.format(*_READERS[reader]), *map(str, paths)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def run(sizes=(100_000, 1_000_000)) -> None:
    print("| Triangles | File MB | Ours s | trimesh s | Times as fast | Ours peak MB | trimesh peak MB |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        small = write_torus(Path(folder, "small.obj"), 200)
        _measure("ours", small)  # fills the kernel cache, so that the compiler's memory is not counted
        for size in sizes:
            path = write_torus(Path(folder, "torus.obj"), size)
            (count, ours, our_peak), (their_count, theirs, their_peak) = (
                _measure(r, small, path) for r in _READERS
            )
            assert count == their_count
            print(
                f"| {count:,} | {path.stat().st_size / 1e6:.0f} | {ours:.2f} | {theirs:.2f} "
                f"| {theirs / ours:.1f} | {our_peak / 1e6:.0f} | {their_peak / 1e6:.0f} |"
            )
