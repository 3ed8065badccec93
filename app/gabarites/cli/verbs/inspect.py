"""`gabarites inspect`: what was read, and how the model stands."""

import argparse
import math
import shlex
from pathlib import Path
from typing import Any

from gabarites.cli.arguments import load_flags
from gabarites.cli.output import report_failure, say, say_json, warn, with_progress
from gabarites.errors import BAD_INPUT, GabaritesError
from gabarites.formats.folders import models_in, passed_over
from gabarites.formats.reading import SourceFile
from gabarites.geometry.arrays import bounds_of
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.loading.before_fitting import stand_and_split, warnings_before_fitting
from gabarites.loading.chassis import wheels_of
from gabarites.loading.links.building import require_joints
from gabarites.loading.links.linkage import Linkage
from gabarites.loading.model import word_for
from gabarites.loading.model_loader import ModelLoader, read_vehicle
from gabarites.loading.only import chosen_by
from gabarites.loading.options import OWN, LoadOptions, axis_name
from gabarites.loading.own_collider import has_own_collider, own_collider
from gabarites.loading.stance.declared import declared_in_words
from gabarites.loading.stance.standing import Standing, stand_up
from gabarites.loading.wheels.figures import profile_of
from gabarites.vehicle.joints import value_in_words
from gabarites.vehicle.wheels import Wheel, axles_of
from gabarites.wording import counted

_WIDEST_NAME = 40  # characters; one long name must not push a whole column aside


def run(arguments: argparse.Namespace) -> int:
    """Describe each model. Return 2 if any could not be read."""
    options = LoadOptions(**load_flags(arguments))
    paths = models_in(arguments.files)
    warn(passed_over(arguments.files))
    status = 0
    for path in with_progress(paths, len(paths), "Reading"):
        try:
            answer = _inspect(path, options)
        except GabaritesError as error:
            report_failure(path, error, arguments.json)
            status = BAD_INPUT
            continue
        if arguments.json:
            say_json(answer)
        else:
            _describe(answer)
        warn(answer["warnings"])
    return status


def _inspect(path: Path, explicit: LoadOptions) -> dict[str, Any]:
    """Read a model and stand it up, without fitting it. Return the object that `--json` prints."""
    whole = read_vehicle(path)
    settings, _ = ModelLoader.of(explicit).settings_for(whole)
    options = settings.options
    linkage = None
    if whole.joints or options.links:
        source, standing, _, linkage = stand_and_split(whole, options)
    else:  # which needs no draw jobs
        source = chosen_by(whole, options)
        standing = stand_up(source, options)
    require_joints(path, linkage, explicit)
    mesh = source.mesh
    stance = standing.stance
    vertices = mesh.vertices
    if linkage and linkage.whole.parts:
        parts = linkage.whole.parts
        profile = linkage.whole.profile
        if linkage.is_posed:
            vertices = stance.to_file(linkage.whole.triangles[0])
            standing = standing.around(linkage.whole.bounds)
    else:
        parts = wheels_of(mesh, standing, options.wheels)
        profile = profile_of(parts.wheels, stance.to_standing(vertices), mesh.faces[parts.chassis])
    warnings = warnings_before_fitting(source, settings, standing, parts, linkage)
    collider, collider_warnings = _collider(whole, options, standing)
    _, areas = face_normals_and_areas(mesh.vertices, mesh.faces)
    return {
        "file": str(path),
        "triangles": len(mesh.faces),
        "area": float(areas.sum()),
        "bounds": bounds_of(vertices).tolist(),
        "parts": [part._asdict() for part in standing.parts],
        "materials": [
            {
                "name": material.name,
                "diffuse": material.diffuse,
                "opacity": material.opacity,
                "texture": material.texture and str(material.texture),
                "textured": material.image is not None,
            }
            for material in mesh.materials
        ],
        "up": stance.up.tolist(),
        "forward": stance.forward.tolist(),
        "metres_per_unit": stance.metres_per_unit,
        "size": dict(zip(("width", "height", "length"), standing.size.tolist())),
        "wheels": [wheel._asdict() | {"center": wheel.center.tolist()} for wheel in parts.wheels],
        "joints": _joints(linkage) if linkage else [],
        "figures": profile and profile.figures._asdict(),
        "vehicles": [vehicle._asdict() for vehicle in standing.vehicles],
        "collider": collider,
        "outside_files": list(map(str, whole.outside_files)),
        "assumed": stance.assumed,
        "declared": {"up": source.convention.declared_up, "metres_per_unit": source.convention.declared_unit},
        "warnings": [*map(str, warnings), *collider_warnings],
    }


def _joints(linkage: Linkage) -> list[dict[str, Any]]:
    """Return the objects that `--json` prints for joints. JSON has no infinity, so no limit is null."""
    names = linkage.tree.names
    return [
        {
            "name": joint.name,
            "kind": joint.kind,
            "origin": joint.origin.tolist(),
            "axis": joint.axis.tolist(),
            "limits": [limit if math.isfinite(limit) else None for limit in joint.limits],
            "rest": joint.rest,
            "link": link,
            "parent": names[joint.parent],
        }
        for joint, link in zip(linkage.joints, names[1:])
    ]


def _collider(
    source: SourceFile, options: LoadOptions, standing: Standing
) -> tuple[list[dict[str, str]], list[str]]:
    """Return the name and the kind of each piece of the model's own collider, and the warnings about it."""
    if not has_own_collider(source, options):
        return [], []
    try:
        own = own_collider(source, options, standing)
    except GabaritesError as error:
        if options.fit == OWN:
            raise
        return [], [str(error)]
    pieces = [{"name": name, "kind": word_for(piece)} for name, piece in zip(own.names, own.pieces)]
    return pieces, list(own.warnings) if options.fit == OWN else []


def _describe(answer: dict[str, Any]) -> None:
    """Print what `_inspect` found, for a person to read."""
    low, high = (", ".join(f"{value + 0.0:.6g}" for value in corner) for corner in answer["bounds"])
    say(answer["file"])
    say("  size       {length:.2f} m long, {width:.2f} m wide, {height:.2f} m high".format(**answer["size"]))
    say(
        f"  stance     up {axis_name(answer['up'])}, forward {axis_name(answer['forward'])}, "
        f"{answer['metres_per_unit']:.6g} m a unit"
    )
    declared = declared_in_words(answer["declared"]["up"], answer["declared"]["metres_per_unit"])
    for sentence in filter(None, (declared, answer["assumed"])):
        say(f"             {sentence}")
    _describe_wheels(answer)
    if answer["joints"]:
        _print_table("joints", [(joint["name"], _joint_in_words(joint)) for joint in answer["joints"]])
    say(
        f"  mesh       {answer['triangles']:,} triangles, area {answer['area']:.6g}, from ({low}) to ({high})"
    )
    if answer["vehicles"]:
        rows = [(each["name"], f"--only {shlex.quote(each['only'])}") for each in answer["vehicles"]]
        _print_table("vehicles", rows)
    if answer["collider"]:
        _print_table("collider", [(piece["name"], piece["kind"]) for piece in answer["collider"]])
    _print_table("parts", [(part["name"], _part_in_words(part)) for part in answer["parts"]])
    _print_table(
        "materials", [(material["name"], _material_in_words(material)) for material in answer["materials"]]
    )
    for place, file in enumerate(answer["outside_files"]):
        say(f"  {'' if place else 'outside':<11}{file}")
    say()


def _describe_wheels(answer: dict[str, Any]) -> None:
    """Print each axle, and the figures that follow from the wheels."""
    axles = axles_of(Wheel(**wheel) for wheel in answer["wheels"])
    if not axles:
        say("  wheels     none found")
        return
    _print_table("wheels", [(f"axle {row + 1}", _axle_in_words(axle)) for row, axle in enumerate(axles)])
    figures = answer["figures"]
    rows = [
        ("wheelbase", _figures_in_words(figures, "{:.2f} m", wheelbase="")),
        ("track", _figures_in_words(figures, "{:.2f} m", front_track="front", rear_track="rear")),
        ("overhang", _figures_in_words(figures, "{:.2f} m", front_overhang="front", rear_overhang="rear")),
        ("ground clearance", _figures_in_words(figures, "{:.3f} m", ground_clearance="")),
        ("approach angle", _figures_in_words(figures, "{:.1f} degrees", approach_angle="")),
        ("breakover angle", _figures_in_words(figures, "{:.1f} degrees", breakover_angle="")),
        ("departure angle", _figures_in_words(figures, "{:.1f} degrees", departure_angle="")),
    ]
    _print_table("figures", [(name, text) for name, text in rows if text])


def _axle_in_words(axle: list[Wheel]) -> str:
    wheel = axle[0]
    count = counted(len(axle), "wheel")
    words = f"{count} at z = {wheel.center[2]:.2f} m, radius {wheel.radius:.3f} m, {wheel.width:.2f} m wide"
    return f"{words}, steering" if wheel.steers else words


def _joint_in_words(joint: dict[str, Any]) -> str:
    kind = joint["kind"]
    ends = [
        f"{word} {value_in_words(kind, limit)}"
        for word, limit in zip(("from", "to"), joint["limits"])
        if limit is not None
    ]
    travel = " ".join(ends) or "with no limits"
    rest = f", at {value_in_words(kind, joint['rest'])}" if joint["rest"] else ""
    return f"{kind} of {joint['link']} on {joint['parent']}, {travel}{rest}"


def _figures_in_words(figures: dict[str, float | None], form: str, **labels: str) -> str:
    """List the figures that `labels` names, each followed by its label. Those that are None are left out."""
    known = (key for key in labels if figures[key] is not None)
    return ", ".join(f"{form.format(figures[key])} {labels[key]}".strip() for key in known)


def _part_in_words(part: dict[str, Any]) -> str:
    size = f"{part['triangles']:,} triangles"
    return f"{size}, excluded" if part["excluded"] else size


def _material_in_words(material: dict[str, Any]) -> str:
    words = ["colour " + " ".join(f"{channel:.2f}" for channel in material["diffuse"])]
    if material["opacity"] < 1:
        words.append(f"opacity {material['opacity']:.2f}")
    if material["textured"]:
        words.append(f"texture {material['texture']}" if material["texture"] else "embedded texture")
    return ", ".join(words)


def _print_table(heading: str, rows: list[tuple[str, str]]) -> None:
    """Print rows of a name and a description, with the heading beside the first."""
    width = min(max(len(name) for name, _ in rows), _WIDEST_NAME)
    for place, (name, text) in enumerate(rows):
        say(f"  {'' if place else heading:<11}{name:<{width}}  {text}")
