"""`tests/run benchmarks [NAME ...]`: runs the named benchmarks, or all."""

import platform
import sys
from importlib import import_module

NAMES = (
    "collisions",
    "meshes",
    "resolving",
    "stepping",
    "driving",
    "rigs",
    "drawing",
    "fitting",
    "colliders",
    "obj_reader",
    "runs",
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"no benchmark named {', '.join(unknown)}: choose from {', '.join(NAMES)}")
print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
for name in sys.argv[1:] or NAMES:
    import_module(f"benchmarks.{name}").run()
