"""The verbs and flags of the command line. This module imports nothing heavy, so `--help` is quick."""

import argparse
import contextlib
import glob
import math
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from gabarites import __version__
from gabarites.errors import GabaritesError

_COLLIDER_FORMATS = ("json", "mjcf", "urdf", "usd", "godot", "glb")
_EXPORT_TARGETS = ("godot", "unity", "unreal", "blender", "web", "mujoco", "gazebo", "ros", "usd")
# The flags that every verb passes on to `ModelLoader`, by the names of its arguments.
_LOAD_FLAGS = (
    "fit",
    "shapes",
    "pieces",
    "up",
    "forward",
    "units",
    "length",
    "exclude",
    "keep",
    "ignore_thin",
    "only",
    "align",
    "collider",
    "chassis",
    "joint",
    "mirror",
    "hull_vertices",
)

_SHORTEST_SIDE = 16  # pixels
_LONGEST_SIDE = 8192


class _Parser(argparse.ArgumentParser):
    """A parser that raises our own error, where argparse would print its usage and exit."""

    def error(self, message: str) -> NoReturn:
        raise GabaritesError(message)


def _add_load_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say how models load, which every verb takes."""
    add = parser.add_argument_group("loading models").add_argument
    add(
        "--fit",
        choices=("enclose", "snug", "classic", "own"),
        help="how pieces are fitted; own takes the file's collider (default: enclose; own for a description)",
    )
    add("--collider", type=Path, metavar="FILE", help="take the collider from this mesh or description")
    add("--shapes", choices=("capsule", "box", "mixed", "hull"), help="the kind of piece (default: capsule)")
    add("--pieces", "--capsules", type=_whole_number(1, 16), metavar="N", help="1 to 16 (default: 1)")
    add(
        "--mirror",
        action=argparse.BooleanOptionalAction,
        help="mirror the pieces of a symmetric model (default: yes)",
    )
    add(
        "--hull-vertices",
        type=_whole_number(8, 255),
        metavar="N",
        help="the most in a fitted hull, 8 to 255 (default: 32)",
    )
    add("--up", metavar="AXIS", help="the file's up axis, such as z or -y (default: from the shape)")
    add("--forward", metavar="AXIS", help="the axis that the vehicle faces (default: from the shape)")
    add(
        "--align",
        action=argparse.BooleanOptionalAction,
        help="let the shape turn the model off the given axes (default: yes)",
    )
    add("--units", choices=("m", "cm", "mm", "in", "ft"), help="the file's unit (default: from the size)")
    add("--length", type=_positive_number, metavar="METRES", help="scale the model to this length")
    add(
        "--exclude", action="append", metavar="PART_GLOB", help="leave these parts out of the fit; repeatable"
    )
    add("--only", action="append", metavar="PART_GLOB", help="load these parts alone; repeatable")
    add("--keep", action="append", metavar="PART_GLOB", help="keep parts that look like ground or helpers")
    add(
        "--ignore-thin",
        action=argparse.BooleanOptionalAction,
        help="leave mirrors and aerials out of the fit",
    )
    add("--chassis", action=argparse.BooleanOptionalAction, help="fit the body without its wheels")
    add(
        "--joint",
        action="append",
        metavar="NAME=VALUE",
        help="pose a joint, in degrees or metres; repeatable",
    )


def _add_picture_flags(parser: argparse.ArgumentParser) -> None:
    """Add what `view` and `render` share: what to show, and from where."""
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="models, folders, one scene file or one run")
    add(
        "--count",
        type=_whole_number(1, 100_000),
        metavar="N",
        help="cars to drop (default: 12, or one a model)",
    )
    add(
        "--seed",
        type=_whole_number(0, 2**63 - 1),
        default=0,
        metavar="S",
        help="the same seed, the same drop",
    )
    add(
        "--demo",
        choices=("traffic", "tank", "railway", "parking", "dock", "compare", "clamp", "replay"),
        help="run a demo",
    )
    add("--scenery", type=Path, metavar="FILE", help="a place, on whose free floor the cars are dropped")
    add(
        "--size", type=_picture_size, default=(1280, 720), metavar="WxH", help="in pixels (default: 1280x720)"
    )
    add("--overlay", metavar="NAMES", help="of pieces,axes,boxes,aabbs,contacts,error,alone; or none")
    add(
        "--view", choices=("3d", "top", "side", "front"), help="where to look from (default: as saved, or 3d)"
    )
    add("--pair", nargs=2, metavar=("A", "B"), help="explain and frame this pair of subjects")
    add(
        "--at", type=_any_number, metavar="SECONDS", help="the time of a run to begin at (default: its start)"
    )
    _add_run_flags(parser)


def _add_run_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say how a recorded run is read."""
    add = parser.add_argument_group("recorded runs").add_argument
    add(
        "--near",
        type=_number_from_zero,
        metavar="METRES",
        help="the gap that makes an encounter (default: 0.5)",
    )
    add(
        "--types",
        action="append",
        type=Path,
        metavar="SUMO_FILE",
        help="the routes or additionals that hold the vTypes; repeatable",
    )
    add(
        "--ignore",
        action="append",
        nargs=2,
        metavar="GLOB",
        help="agents with these ids or types never meet, as a tractor and its trailer; repeatable",
    )
    add(
        "--model",
        action="append",
        type=_pattern_and_file,
        metavar="GLOB=FILE",
        help="the model of the agents whose id or type matches; repeatable",
    )
    add(
        "--reference",
        type=lambda text: text.replace("center", "centre"),
        choices=("centre", "front", "rear-axle"),
        help="the point that was logged (default: centre, or front for SUMO)",
    )
    add(
        "--frame",
        type=str.lower,
        choices=("y-up", "z-up"),
        help="the log's axes: ours, or Z up and X forward (default: judged by the travel)",
    )


def check_tolerance(arguments: argparse.Namespace) -> None:
    """Refuse the flags that contradict --tolerance."""
    if arguments.tolerance is None:
        return
    if arguments.pieces is not None:
        raise GabaritesError("--tolerance picks the number of pieces, so leave out --capsules or --pieces")
    if arguments.fit == "own" or (arguments.collider and not arguments.fit):
        raise GabaritesError("--tolerance picks the number of pieces, and an own collider has its own")
    if arguments.fit == "classic":
        raise GabaritesError("--tolerance picks the number of pieces, and the classic fit has only one")


def _add_models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="MODEL", help="models or folders")


def _add_exact(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--exact", action="store_true", help="go by the meshes, not the gabarites")


def _add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace a file that is not our own output")


def _add_tolerance(parser: argparse.ArgumentParser) -> None:
    text = "use the fewest pieces with this mean error"
    parser.add_argument("--tolerance", type=_positive_number, metavar="CM", help=text)


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a file")


def _add_view_flags(parser: argparse.ArgumentParser) -> None:
    _add_picture_flags(parser)
    _add_exact(parser)


def _add_render_flags(parser: argparse.ArgumentParser) -> None:
    _add_picture_flags(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, help=".png or .jpg; .gif or .webp records the steps")
    add(
        "--frames",
        type=_whole_number(0, 1_000_000),
        metavar="N",
        help="steps of 1/60 s (default: 0; 240 to record)",
    )
    _add_exact(parser)
    _add_force(parser)


def _add_inspect_flags(parser: argparse.ArgumentParser) -> None:
    _add_models(parser)
    _add_json(parser)


def _add_fit_flags(parser: argparse.ArgumentParser) -> None:
    _add_models(parser)
    add = parser.add_argument
    _add_tolerance(parser)
    add("--format", choices=_COLLIDER_FORMATS, help="write the collider alone, on the file's axes")
    add("-o", "--output", type=Path, metavar="DIR", help="the folder to export to")
    add("--sheet", type=Path, metavar="PNG", help="draw every model in its pieces on one sheet")
    _add_force(parser)
    _add_json(parser)


def _add_audit_flags(parser: argparse.ArgumentParser) -> None:
    _add_models(parser)
    add = parser.add_argument
    add("--limit", type=_positive_number, metavar="CM", help="exit with 1 if a mean error is over this")
    add("--picture", type=Path, metavar="PNG", help="save one page that shows the worst places")
    _add_force(parser)
    _add_json(parser)
    parser.epilog = "A model that brings a collider is audited with that one, and any other as it loads."


def _add_export_flags(parser: argparse.ArgumentParser) -> None:
    _add_models(parser)
    add = parser.add_argument
    add("--to", required=True, choices=_EXPORT_TARGETS)
    add(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="each model gets a folder in this one"
    )
    add(
        "--body",
        choices=("dynamic", "static", "vehicle"),
        default="dynamic",
        help="one rigid body (the default), one that never moves, or a chassis and wheels that drive",
    )
    add("--mass", type=_positive_number, metavar="KG", help="(default: from its size)")
    add("--keep-origin", action="store_true", help="leave the pivot where the model's file has it")
    _add_tolerance(parser)
    _add_force(parser)
    _add_json(parser)
    parser.epilog = (
        "The fit is --fit snug --shapes hull --pieces 6, unless flags or the model's settings differ."
    )


def _add_check_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="scene files or recorded runs")
    add("--pair", nargs=2, metavar=("A", "B"), help="explain this pair of subjects")
    add("--picture", type=Path, metavar="PNG", help="save one page that explains the pair")
    add("--scenery", type=Path, metavar="FILE", help="the place in which a run happened")
    _add_run_flags(parser)
    _add_exact(parser)
    _add_force(parser)
    _add_json(parser)


def _add_resolve_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="SCENE", help="a scene file")
    add("-o", "--output", type=Path, required=True, help="the scene file to write")
    _add_exact(parser)
    _add_force(parser)
    _add_json(parser)


class _Verb(NamedTuple):
    """A verb of the command. Its work is `run` in the module of the same name in `cli/verbs`."""

    summary: str
    add_flags: Callable[[argparse.ArgumentParser], None]


_VERBS = {
    "view": _Verb("open the window (the default)", _add_view_flags),
    "render": _Verb("draw the same picture with no display", _add_render_flags),
    "inspect": _Verb("say what was read, and how the model stands", _add_inspect_flags),
    "fit": _Verb("fit gabarites, and measure their error", _add_fit_flags),
    "audit": _Verb("say how true a model's collider is, and which piece is worst", _add_audit_flags),
    "export": _Verb("write a folder that is ready for an engine: mesh, collider and mass", _add_export_flags),
    "check": _Verb("list the collisions in a scene file or a recorded run", _add_check_flags),
    "resolve": _Verb("pull the subjects of a scene file apart", _add_resolve_flags),
}


def _parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command, with a subparser for each verb."""
    parser = _Parser(
        prog="gabarites",
        description="Fit colliders to car models, collide them exactly, and see why they touch.",
        epilog="`gabarites my_car.obj` opens your own car. `gabarites VERB --help` lists a verb's flags.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.add_argument("--compile", action="store_true", help="compile every kernel now, not on first use")
    subparsers = parser.add_subparsers(dest="verb", metavar="VERB")
    for name, verb in _VERBS.items():
        subparser = subparsers.add_parser(
            name, help=verb.summary, description=verb.summary, allow_abbrev=False
        )
        verb.add_flags(subparser)
        _add_load_flags(subparser)
    return parser


def _expanded(path: Path) -> list[Path]:
    """Return the files that a wildcard matches, since Windows leaves that to the program.

    A file whose own name looks like a pattern is that file.
    """
    matches = [] if os.path.lexists(path) else glob.glob(str(path))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return sorted(map(Path, matches)) or [path]


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse a command line. With no verb it means `view`."""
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
        print(f"gabarites {__version__}")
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
    """Return the keyword arguments of `ModelLoader`, with None where a flag was not given."""
    return {name: getattr(arguments, name) for name in _LOAD_FLAGS}


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    """Return an argparse type that takes a whole number from `low` to `high`."""

    def convert(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,20}", text) or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}, not {text!r}")
        return int(text)

    return convert


def _number(wanted: str, is_allowed: Callable[[float], bool]) -> Callable[[str], float]:
    """Return an argparse type that takes the finite numbers that are allowed."""

    def convert(text: str) -> float:
        with contextlib.suppress(ValueError):
            if math.isfinite(float(text)) and is_allowed(float(text)):
                return float(text)
        raise argparse.ArgumentTypeError(f"must be {wanted}, not {text!r}")

    return convert


_any_number = _number("a number", lambda _: True)
_number_from_zero = _number("a number from 0", lambda value: value >= 0)
_positive_number = _number("a number above 0", lambda value: value > 0)


def _pattern_and_file(text: str) -> tuple[str, str]:
    """Parse GLOB=FILE."""
    pattern, _, file = text.partition("=")
    if not (pattern and file):
        raise argparse.ArgumentTypeError(
            f"must be GLOB=FILE, such as 'ego=car.glb' or '*=car.glb', not {text!r}"
        )
    return pattern, os.path.expanduser(file)  # noqa: PTH111 (a shell leaves the ~ after = as it is)


def _picture_size(text: str) -> tuple[int, int]:
    """Parse a picture's size, such as 1280x720."""
    match = re.fullmatch(r"([0-9]{1,5})[xX]([0-9]{1,5})", text)
    if not match or not all(_SHORTEST_SIDE <= int(side) <= _LONGEST_SIDE for side in match.groups()):
        raise argparse.ArgumentTypeError(
            f"must be WIDTHxHEIGHT, each from {_SHORTEST_SIDE} to {_LONGEST_SIDE}, not {text!r}"
        )
    return int(match[1]), int(match[2])
