"""`gabarites check`: the collisions of a scene file or a run, or one pair explained."""

import argparse
import contextlib
import math
from pathlib import Path
from typing import Any

from gabarites.cli.arguments import load_flags
from gabarites.cli.output import note, report_failure, say, say_json, warn
from gabarites.cli.verbs import check_run
from gabarites.errors import BAD_INPUT, GabaritesError
from gabarites.files import Permit, check_writable
from gabarites.loading.model import require_whole
from gabarites.loading.options import LoadOptions
from gabarites.loading.sidecar import inputs_of
from gabarites.render.image_files import image_format, save_images, unless_a_picture
from gabarites.runs.encounters import place_in_words
from gabarites.runs.flags import RunFlags
from gabarites.runs.readers.reading import XML_SUFFIXES, is_run
from gabarites.runs.replay import Replay
from gabarites.scene.io.library import Library
from gabarites.scene.scene import Scene, open_scene
from gabarites.scene.verdicts import Explanation, explain
from gabarites.scene.view import models_of, scenery_of, subject_named, warnings_of
from gabarites.workbench.stage import opening_cut


def run(arguments: argparse.Namespace) -> int:
    """Check each scene or run. Return 1 if anything collides, or 2 if a file could not be read."""
    flags = LoadOptions(**load_flags(arguments))
    status = 0
    if arguments.picture and not (arguments.pair and len(arguments.files) == 1):
        raise GabaritesError("--picture explains one pair of one scene: give it with --pair A B")
    for path in arguments.files:
        try:
            # No scene is XML, and the reader of runs can say best what is wrong with such a file.
            if is_run(path) or path.name.lower().endswith(XML_SUFFIXES):
                collides = _check_run(path, flags, arguments)
            else:
                collides = _check_scene(path, flags, arguments)
            status = max(status, int(collides))
        except GabaritesError as error:
            report_failure(path, error, arguments.json)
            status = BAD_INPUT
    return status


def _check_scene(path: Path, flags: LoadOptions, arguments: argparse.Namespace) -> bool:
    """Report on a scene file, and return whether what was asked about collides."""
    RunFlags.among(arguments).refuse()
    if arguments.scenery:
        raise GabaritesError(f"{path}: a scene file names its own scenery, so --scenery is for a run")
    scene = open_scene(path, flags, Library())
    warn(map(str, warnings_of(scene)))
    if not arguments.pair:
        return _list_collisions(path, scene, arguments.exact, arguments.json)
    pair = explain(*(subject_named(scene, name, path) for name in arguments.pair))
    if arguments.picture:
        _save_page(pair, arguments.picture, Permit([path], force=arguments.force))
    _print_pair(path, pair, arguments.json)
    return not pair.meshes.clearance if arguments.exact else pair.collides


def _check_run(path: Path, flags: LoadOptions, arguments: argparse.Namespace) -> bool:
    """Report on a run, and return whether what was asked about collides."""
    recorded = check_run.opened(path, flags, arguments)
    require_whole((shape.collider for shape in recorded.agent_shapes), needs_mesh=True)
    if not arguments.pair:
        return check_run.list_encounters(recorded, arguments)
    encounter, time = check_run.encounter_of_pair(recorded, arguments)
    if arguments.picture:
        pictured = check_run.explained(Replay(recorded, recentred=True), encounter, time)
        permit = Permit(recorded.inputs, force=arguments.force)
        _save_page(pictured, arguments.picture, permit, f" at {time:.2f} s")
    pair = check_run.explained(Replay(recorded), encounter, time)
    _print_pair(path, pair, arguments.json, {"time": time, "encounters": [check_run.fields_of(encounter)]})
    if not arguments.json:
        say(
            f"  {'First touch' if encounter.gap <= 0 else 'Nearest':15} {place_in_words(recorded, encounter)}"
        )
    return check_run.collides(encounter, arguments.exact)


def _save_page(pair: Explanation, path: Path, permit: Permit, when: str = "") -> None:
    """Save the picture that explains a pair."""
    from gabarites.render.offscreen import Offscreen  # nothing else here needs OpenGL
    from gabarites.render.pages import page_of

    scene = pair.first.scene
    permit = permit.sparing(inputs_of(models_of(scene) + scenery_of(scene)))
    image_format(path)
    check_writable(path, permit, unless_a_picture)
    with contextlib.closing(Offscreen()) as renderer:
        save_images(path, [page_of(renderer, pair, opening_cut(scene), when)], permit)
    note(f"wrote {path}")


def _list_collisions(path: Path, scene: Scene, exact: bool, as_json: bool) -> bool:
    """Print a scene's collisions, and return whether there are any."""
    found = scene.check_collisions(exact=exact)
    subjects = scene.subjects
    columns = (column.tolist() for column in (found.pairs, found.depth, found.normal, found.point))
    contacts = [
        {"a": subjects[i].name, "b": subjects[j].name, "depth": depth, "normal": normal, "point": point}
        for (i, j), depth, normal, point in zip(*columns)
    ]
    if as_json:
        say_json({"file": str(path), "contacts": contacts})
    else:
        count = "1 collision" if len(contacts) == 1 else f"{len(contacts) or 'no'} collisions"
        say(f"{path}: {count} among {len(scene)} subjects")
        for contact in contacts:
            how = "the meshes touch" if exact else f"{contact['depth']:.3f} m deep"
            x, y, z = contact["point"]
            say(f"  {contact['a']} and {contact['b']}: {how} at ({x:.2f}, {y:.2f}, {z:.2f})")
    return bool(contacts)


def _finite(metres: float) -> float | None:
    """Return a distance, or None for an infinite one, which JSON cannot hold."""
    return metres if math.isfinite(metres) else None


def _print_pair(path: Path, pair: Explanation, as_json: bool, of_run: dict[str, Any] | None = None) -> None:
    """Print the verdict on one pair, with the distances that it rests on. `of_run` has a run's own fields."""
    closest = pair.closest
    if as_json:
        say_json(
            {
                "file": str(path),
                "axis_distance": _finite(closest.axis_distance),
                "radii": closest.radii,
                "clearance": _finite(closest.clearance),
                "mesh_distance": _finite(pair.meshes.clearance) if pair.has_meshes else None,
                "verdict": pair.verdict,
                "axis_points": closest.axis_points.tolist(),
                "push": pair.push.tolist(),
                **(of_run or {}),
            }
        )
    else:
        when = f" at {of_run['time']:.2f} s" if of_run else ""
        say(f"{pair.first.name} and {pair.second.name}{when}: {pair.verdict}")
        say(pair.sentence)
        points = " and ".join(
            "({:.3f}, {:.3f}, {:.3f})".format(*point) for point in closest.axis_points.round(3) + 0.0
        )
        # A run's place is given on the log's own axes, and points on ours would only confuse.
        for title, figure in pair.figures if of_run else (*pair.figures, ("Closest points", points)):
            say(f"  {title:15} {figure}")
