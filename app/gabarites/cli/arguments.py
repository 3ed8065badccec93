"""The verbs and flags of the command line. Imports nothing heavy."""

import argparse
import glob
import math
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from gabarites.errors import GabaritesError

_VERBS = {
    "view": "open the window (the default)",
    "render": "draw the same picture with no display",
    "inspect": "say what was read, and how the model stands",
    "fit": "fit gabarites, and measure their error",
    "export": "write a folder that is ready for an engine: mesh, collider and mass",
    "check": "list the collisions in a scene file",
    "resolve": "pull the subjects of a scene file apart",
}
_LOAD_FLAGS = (
    "fit",
    "shapes",
    "capsules",
    "up",
    "forward",
    "units",
    "length",
    "exclude",
    "keep",
    "ignore_thin",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GabaritesError(message)


def _whole(low: int, high: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,20}", text) or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}, not {text!r}")
        return int(text)

    return convert


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number above 0, not {text!r}")


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,5})[xX]([0-9]{1,5})", text)
    if not match or not all(16 <= int(side) <= 8192 for side in match.groups()):
        raise argparse.ArgumentTypeError(f"must be WIDTHxHEIGHT, each from 16 to 8192, not {text!r}")
    return int(match[1]), int(match[2])


def _add_load_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("loading models").add_argument
    add("--fit", choices=("enclose", "snug", "classic"), help="how pieces are fitted (default: enclose)")
    add("--shapes", choices=("capsule", "box", "mixed", "hull"), help="the kind of piece (default: capsule)")
    add(
        "--pieces",
        "--capsules",
        dest="capsules",
        type=_whole(1, 16),
        metavar="N",
        help="1 to 16 (default: 1)",
    )
    add("--up", metavar="AXIS", help="the file's up axis, such as z or -y (default: from the shape)")
    add("--forward", metavar="AXIS", help="the axis that the vehicle faces (default: from the shape)")
    add("--units", choices=("m", "cm", "mm", "in", "ft"), help="the file's unit (default: from the size)")
    add("--length", type=_positive, metavar="METRES", help="scale the model to this length")
    add(
        "--exclude", action="append", metavar="PART_GLOB", help="leave these parts out of the fit; repeatable"
    )
    add("--keep", action="append", metavar="PART_GLOB", help="keep parts that look like ground or helpers")
    add(
        "--ignore-thin",
        action=argparse.BooleanOptionalAction,
        help="leave mirrors and aerials out of the fit",
    )


def _add_picture_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="models, folders or one scene file")
    add("--count", type=_whole(1, 100_000), metavar="N", help="cars to drop (default: 12, or one a model)")
    add("--seed", type=_whole(0, 2**63 - 1), default=0, metavar="S", help="the same seed, the same drop")
    add("--demo", choices=("traffic", "tank", "railway", "parking", "compare", "clamp"), help="run a demo")
    add("--scenery", type=Path, metavar="FILE", help="a place, on whose free floor the cars are dropped")
    add("--size", type=_size, default=(1280, 720), metavar="WxH", help="in pixels (default: 1280x720)")
    add("--overlay", metavar="NAMES", help="of capsules,axes,boxes,aabbs,contacts,error,alone; or none")
    add(
        "--view", choices=("3d", "top", "side", "front"), help="where to look from (default: as saved, or 3d)"
    )
    add("--pair", nargs=2, metavar=("A", "B"), help="explain and frame this pair of subjects")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="gabarites",
        description="Fit colliders to car models, collide them exactly, and see why they touch.",
        epilog="`gabarites my_car.obj` opens your own car. `gabarites VERB --help` lists a verb's flags.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.add_argument("--compile", action="store_true", help="compile every kernel now, not on first use")
    subparsers = parser.add_subparsers(dest="verb", metavar="VERB")
    verbs = {
        name: subparsers.add_parser(name, help=text, description=text, allow_abbrev=False)
        for name, text in _VERBS.items()
    }
    for name in ("view", "render"):
        _add_picture_flags(verbs[name])
    for name in ("inspect", "fit", "export"):
        verbs[name].add_argument("files", nargs="+", type=Path, metavar="MODEL", help="models or folders")

    add = verbs["render"].add_argument
    add("-o", "--output", type=Path, required=True, help=".png or .jpg; .gif or .webp records the steps")
    add(
        "--frames", type=_whole(0, 1_000_000), metavar="N", help="steps of 1/60 s (default: 0; 240 to record)"
    )

    add = verbs["fit"].add_argument
    add("--tolerance", type=_positive, metavar="CM", help="use the fewest pieces with this mean error")
    add(
        "--format",
        choices=("json", "mjcf", "urdf", "usd", "godot", "glb"),
        help="write the collider alone, on the file's axes",
    )
    add("-o", "--output", type=Path, metavar="DIR", help="the folder to export to")
    add("--sheet", type=Path, metavar="PNG", help="draw every model in its pieces on one sheet")

    add = verbs["export"].add_argument
    add(
        "--to",
        required=True,
        choices=("godot", "unity", "unreal", "blender", "mujoco", "gazebo", "ros", "usd"),
    )
    add(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="each model gets a folder in this one"
    )
    add(
        "--body", choices=("dynamic", "static"), default="dynamic", help="whether it moves (default: dynamic)"
    )
    add("--mass", type=_positive, metavar="KG", help="(default: from its size)")
    verbs[
        "export"
    ].epilog = "The fit is --fit snug --shapes mixed --pieces 8, unless flags or the model's settings differ."

    verbs["check"].add_argument("files", nargs="+", type=Path, metavar="SCENE", help="scene files")
    verbs["check"].add_argument("--pair", nargs=2, metavar=("A", "B"), help="explain this pair of subjects")
    verbs["check"].add_argument(
        "--picture", type=Path, metavar="PNG", help="save one page that explains the pair"
    )
    verbs["resolve"].add_argument("file", type=Path, metavar="SCENE", help="a scene file")
    verbs["resolve"].add_argument("-o", "--output", type=Path, required=True, help="the scene file to write")

    for name in ("view", "render", "check", "resolve"):
        verbs[name].add_argument("--exact", action="store_true", help="go by the meshes, not the gabarites")
    for name in ("render", "fit", "export", "check", "resolve"):
        verbs[name].add_argument(
            "--force", action="store_true", help="replace a file that is not our own output"
        )
    for name in ("inspect", "fit", "export", "check", "resolve"):
        verbs[name].add_argument("--json", action="store_true", help="print one JSON object a file")
    for verb in verbs.values():
        _add_load_flags(verb)
    return parser


def _expanded(path: Path) -> list[Path]:
    """Windows leaves wildcards to the program. A file whose own name looks like a pattern is that file."""
    matches = [] if os.path.lexists(path) else glob.glob(str(path))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return sorted(map(Path, matches)) or [path]


def parse(argv: Sequence[str]) -> argparse.Namespace:
    words: list[str] = []
    for word in argv:
        # argparse would take the -z of `--up -z` for a flag.
        if words and words[-1] in ("--up", "--forward") and re.match(r"-[^-]", word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    if not words or words[0] not in (*_VERBS, "-h", "--help", "--version", "--compile"):
        words.insert(0, "view")
    parser = _parser()
    arguments, rest = parser.parse_known_args(words)
    if arguments.version:
        from importlib.metadata import version

        print(f"gabarites {version('gabarites')}")
        parser.exit()
    # Files may also follow the flags.
    if rest and ("files" not in arguments or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.files += map(Path, rest)
    if "files" in arguments:
        arguments.files = [match for path in arguments.files for match in _expanded(path)]
    return arguments


def load_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `ModelLoader`; None where a flag was not given."""
    return {name: getattr(arguments, name) for name in _LOAD_FLAGS}
