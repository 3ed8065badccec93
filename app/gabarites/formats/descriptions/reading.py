"""Reads a description of any format."""

from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.descriptions.assembly import Assembly
from gabarites.formats.descriptions.godot.reader import add_godot_scene
from gabarites.formats.descriptions.mjcf import add_mjcf
from gabarites.formats.descriptions.sdf import add_sdf
from gabarites.formats.descriptions.urdf import add_urdf
from gabarites.formats.descriptions.values import XACRO_ADVICE, blaming
from gabarites.formats.mesh import Convention, Mesh, ReadingLog
from gabarites.formats.meshing.surfaces import assembled, refusing_damage
from gabarites.formats.xml import parse_xml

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
            _add_xml(assembly, path)
        return assembled(path, assembly.finish())


def _add_xml(assembly: Assembly, path: Path) -> None:
    root = parse_xml(path)
    if any(element.tag.startswith("xacro:") for element in root.iter()):
        raise GabaritesError(f"{path}: {XACRO_ADVICE}")
    if root.tag not in _READERS:
        raise GabaritesError(f"{path}: not a URDF, SDF or MJCF file: it begins with <{root.tag}>")
    _READERS[root.tag](assembly, path, root)
