"""`gabarites check`: the collisions of a scene file, or one pair explained."""

import argparse
import math
from pathlib import Path

from gabarites.cli.arguments import load_flags
from gabarites.cli.output import report_failure, say, say_json, warn
from gabarites.errors import BAD_INPUT, GabaritesError
from gabarites.loading.options import LoadOptions
from gabarites.scene.library import Library
from gabarites.scene.scene import Scene, open_scene
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import Explanation, explain
from gabarites.scene.view import warnings_of

_MOST_NAMES = 20


def run(arguments: argparse.Namespace) -> int:
    flags, status = LoadOptions(**load_flags(arguments)), 0
    for path in arguments.files:
        try:
            scene = open_scene(path, flags, Library())
            warn(warnings_of(scene))
            if arguments.pair:
                pair = explain(*(_named(path, scene, name) for name in arguments.pair))
                _explain(path, pair, arguments.json)
                collides = not pair.meshes.clearance if arguments.exact else pair.collides
            else:
                collides = _list(path, scene, arguments.exact, arguments.json)
            status = max(status, int(collides))
        except GabaritesError as error:
            report_failure(path, error, arguments.json)
            status = BAD_INPUT
    return status


def _named(path: Path, scene: Scene, name: str) -> SceneSubj:
    names = [subject.name for subject in scene.subjects]
    if name not in names:
        listed = ", ".join(names[:_MOST_NAMES]) + ", ..." * (len(names) > _MOST_NAMES)
        raise GabaritesError(f"{path} has no subject named {name!r}; it has {listed or 'none'}")
    return scene.subjects[names.index(name)]


def _list(path: Path, scene: Scene, exact: bool, as_json: bool) -> bool:
    found, subjects = scene.check_collisions(exact=exact), scene.subjects
    columns = (column.tolist() for column in (found.pairs, found.depth, found.normal, found.point))
    contacts = [
        {"a": subjects[i].name, "b": subjects[j].name, "depth": depth, "normal": normal, "point": point}
        for (i, j), depth, normal, point in zip(*columns)
    ]
    if as_json:
        say_json({"file": str(path), "contacts": contacts})
    else:
        count = f"{len(contacts) or 'no'} collision{'s' * (len(contacts) != 1)}"
        say(f"{path}: {count} among {len(scene)} subjects")
        for contact in contacts:
            how = "the meshes touch" if exact else f"{contact['depth']:.3f} m deep"
            say("  {a} and {b}: {} at ({:.2f}, {:.2f}, {:.2f})".format(how, *contact["point"], **contact))
    return bool(contacts)


def _finite(metres: float) -> float | None:
    return metres if math.isfinite(metres) else None


def _explain(path: Path, pair: Explanation, as_json: bool) -> None:
    closest = pair.closest
    if as_json:
        say_json(
            {
                "file": str(path),
                "axis_distance": _finite(closest.axis_distance),
                "radii": closest.radii,
                "clearance": _finite(closest.clearance),
                "mesh_distance": _finite(pair.meshes.clearance),
                "verdict": pair.verdict,
                "axis_points": closest.axis_points.tolist(),
                "push": pair.push.tolist(),
            }
        )
    else:
        say(f"{pair.first.name} and {pair.second.name}: {pair.verdict}")
        say(pair.sentence)
        points = " and ".join(
            "({:.3f}, {:.3f}, {:.3f})".format(*point) for point in closest.axis_points.round(3) + 0.0
        )
        for title, figure in (*pair.figures, ("Closest points", points)):
            say(f"  {title:15} {figure}")
