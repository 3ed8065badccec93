"""Calls the decoders of compressed glTF geometry. Each function runs through `isolation`."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from gabarites.formats import limits


def draco(streams: Sequence[bytes]) -> list[tuple[NDArray[Any], dict[int, NDArray[Any]]]]:
    """Decode Draco streams. Return the triangles of each, and its attributes by their ids."""
    import DracoPy

    decoded = []
    triangles = 0
    for mesh in map(DracoPy.decode, streams):
        triangles += len(mesh.faces)
        limits.check_count("compressed geometry", triangles, limits.TRIANGLES, "triangles")
        decoded.append((mesh.faces, {each["unique_id"]: each["data"] for each in mesh.attributes}))
    return decoded


def meshopt(views: Sequence[tuple[bytes, int, int, str, str]]) -> list[bytes]:
    """Decode meshopt buffer views, each given as its bytes, count, stride, mode and filter."""
    import meshopt

    return [meshopt.decode_gltf_buffer(*view).tobytes() for view in views]
