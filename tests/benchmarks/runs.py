"""Opening, checking and seeking in a long run beside a short one, each in a process of its own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table

CARS = 200
RATE = 10  # samples a second
# The demo goes first, so that imports and kernels are not timed. Linux's ru_maxrss would include the
# parent's peak, so the process's own is read where there is one.
_PROGRAM = """
import json, re, resource, sys, time
from pathlib import Path
import numpy as np
from gabarites import Run
from gabarites.runs.replay import Replay

for path in ("builtin:demo/replay.csv", sys.argv[1]):
    began = time.perf_counter()
    run = Run.load(path)
    opened = time.perf_counter()
    count = len(run.encounters())
    checked = time.perf_counter()
replay = Replay(run._recorded)
seeks = []
for moment in np.random.default_rng(0).uniform(run.start, run.end, 100):
    start = time.perf_counter()
    replay.seek(moment)
    seeks.append(time.perf_counter() - start)
if sys.platform == "linux":
    peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
else:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps([count, opened - began, checked - opened, np.median(seeks), peak]))
"""


def write_traffic(path, minutes):
    """Cars of their own sizes drive round circles that cross, with a row for each at each time."""
    random = np.random.default_rng(0)
    radii = random.uniform(40, 120, CARS)
    spins = random.uniform(8, 14, CARS) / radii
    phases = random.uniform(0, 2 * np.pi, CARS)
    centres = random.uniform(-150, 150, (CARS, 2))
    sizes = random.uniform((3.5, 1.6), (6, 2.2), (CARS, 2))
    template = "%.1f,%d,%.3f,%.3f,%.4f,%.2f,%.2f\n" * CARS
    with path.open("w") as file:
        file.write("time,id,x,y,heading,length,width\n")
        for time in np.arange(round(minutes * 60 * RATE)) / RATE:
            angles = phases + spins * time
            points = centres + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
            headings = (angles + np.pi / 2) % (2 * np.pi)
            rows = np.column_stack([np.full(CARS, time), np.arange(CARS), points, headings, sizes])
            file.write(template % tuple(rows.ravel().tolist()))
    return path


def _measure(path):
    done = subprocess.run([sys.executable, "-c", _PROGRAM, path], capture_output=True, check=True)
    return json.loads(done.stdout)


def run(lengths=(5, 60)) -> None:
    rows = []
    totals = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "traffic.csv")
        _measure(
            write_traffic(path, 0.1)
        )  # fills the kernel cache, so that the compiler's memory is not counted
        for minutes in lengths:
            count, opening, checking, seek, peak = _measure(write_traffic(path, minutes))
            totals.append(opening + checking)
            times = f"{opening:.1f}", f"{checking:.2f}", f"{totals[-1] / totals[0]:.1f}x", f"{seek * 1e3:.1f}"
            rows.append(
                (minutes, f"{path.stat().st_size / 1e6:.0f}", f"{count:,}", *times, f"{peak / 1e6:,.0f}")
            )
    heads = "Minutes", "File MB", "Encounters", "Open s", "Check s", "Both", "Seek ms", "Peak MB"
    print_table(f"A run of {CARS} cars at {RATE} Hz", heads, rows)
