"""Gives a standing mesh its links: those of its description, and those that its settings add."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.reading import SourceFile
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.link_options import JointRests, StoredLink
from gabarites.loading.links.described import described_tree
from gabarites.loading.links.linkage import Linkage, Tree
from gabarites.loading.options import LoadOptions
from gabarites.loading.selection import faces_matching, listed
from gabarites.loading.stance.standing import Stance
from gabarites.vehicle.joints import Joint, value_in_words

_ROOT = "body"  # the name of a plain mesh's root link


def linkage_of(source: SourceFile, stance: Stance, mesh: DrawnMesh, options: LoadOptions) -> Linkage | None:
    """Return the links of a mesh that has been stood up, or None if it has no joints."""
    if source.joints:
        tree = described_tree(source, stance, mesh, has_all_shapes=not options.only)
    elif options.links:
        root = source.path.stem if any(link.name == _ROOT for link in options.links) else _ROOT
        tree = Tree((), (root,), np.zeros(len(source.mesh.faces), np.int32))
    else:
        return None
    if options.links:
        tree = _with_stored(tree, source, stance, options.links)
    return Linkage(tree, mesh, dict(options.joint or ())) if tree.joints else None


def _with_stored(tree: Tree, source: SourceFile, stance: Stance, links: Sequence[StoredLink]) -> Tree:
    """Add links to a tree. Each takes its triangles from whichever links had them."""
    names = [*tree.names]
    joints = [*tree.joints]
    face_links = tree.face_links.copy()
    warnings = [*tree.warnings]
    for link in links:
        if link.parent and link.parent not in names:
            raise GabaritesError(
                f"{source.path}: the link {link.name!r} has the parent {link.parent!r}, "
                f"which is none of the links before it: {listed(names)}"
            )
        chosen, misses = faces_matching(source.mesh, f"the link {link.name!r}:", link.parts)
        warnings += misses
        face_links[chosen] = len(names)
        axis = stance.axes @ link.axis
        place = stance.to_standing(link.origin), axis / np.linalg.norm(axis)
        parent = names.index(link.parent) if link.parent else 0
        joints.append(Joint(link.joint or link.name, link.kind, *place, link.limits, 0.0, parent))
        names.append(link.name)
    for kind, called in (("link", names), ("joint", [joint.name for joint in joints])):
        name, count = Counter(called).most_common(1)[0]
        if count > 1:
            raise GabaritesError(f"{source.path}: {count} of its {kind}s are called {name!r}; rename one")
    return Tree(tuple(joints), tuple(names), face_links, (), tuple(warnings))


def require_joints(path: Path, linkage: Linkage | None, given: LoadOptions) -> None:
    """Raise if these options pose a joint that the model lacks. Saved settings only get a warning."""
    for fault in _unknown_joints(linkage.joints if linkage else (), given.joint):
        raise GabaritesError(f"{path}: {fault}")


def _unknown_joints(joints: Sequence[Joint], values: JointRests | None) -> list[str]:
    """Return a sentence on each value that names none of these joints."""
    names = [joint.name for joint in joints]
    has = f"its joints are {listed(names)}" if names else "it is rigid"
    return [f"it has no joint {name!r} to pose: {has}" for name, _ in values or () if name not in names]


def joint_warnings(linkage: Linkage | None, options: LoadOptions) -> list[str]:
    """Return a sentence on each doubt about a model's joints, and on each value that they cannot take."""
    if linkage is None:
        return _unknown_joints((), options.joint)
    held = [
        f"the joint {joint.name!r} is held to its limit of {value_in_words(joint.kind, joint.rest)}"
        for joint in linkage.joints
        if linkage.asked.get(joint.name, joint.rest) != joint.rest
    ]
    return [*linkage.tree.warnings, *_unknown_joints(linkage.joints, options.joint), *held]
