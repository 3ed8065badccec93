"""Reads a description of any format."""

from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.descriptions.assembly import Assembly
from gabarites.formats.descriptions.godot.reader import add_godot_scene
from gabarites.formats.descriptions.mjcf import add_mjcf
from gabarites.formats.descriptions.resources import parse_numbered
from gabarites.formats.descriptions.sdf import add_sdf
from gabarites.formats.descriptions.urdf import add_urdf
from gabarites.formats.descriptions.values import blaming
from gabarites.formats.descriptions.xacro import expanded, is_template, stray_tags
from gabarites.formats.mesh import Convention, Mesh, ReadingLog
from gabarites.formats.surfaces import refusing_damage
from gabarites.formats.xml import LINE

_READERS = {"robot": add_urdf, "sdf": add_sdf, "gazebo": add_sdf, "mujoco": add_mjcf}  # by the root's tag


def read_description(path: Path, log: ReadingLog) -> Mesh:
    """Return a description's visuals as one mesh, and log its collision shapes."""
    limits.check_readable(path, limits.DESCRIPTION_BYTES)
    assembly = Assembly(path, log)
    log.is_description = True
    with refusing_damage(path), blaming(path):
        if path.suffix.lower() == ".tscn":
            log.convention = Convention(is_in_metres=True, is_y_up=True)
            add_godot_scene(assembly, path)
        else:
            log.convention = Convention(is_in_metres=True, is_z_up=True)
            _add_xml(assembly, path, log)
        return assembly.finish()


def _add_xml(assembly: Assembly, path: Path, log: ReadingLog) -> None:
    root = parse_numbered(path)
    if is_template(path, root):
        root, files, missing = expanded(path)
        log.files += files
        for name in missing:
            assembly.leave_out(f"cannot find {name} in its packages")
    for stray in stray_tags(root)[:1]:
        assembly.resources.warn(f"{stray.get(LINE)}: <{stray.tag}> was never expanded, and is ignored")
    if root.tag not in _READERS:
        raise GabaritesError(f"{path}: not a URDF, SDF or MJCF file: it begins with <{root.tag}>")
    _READERS[root.tag](assembly, path, root)
