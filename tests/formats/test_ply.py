import struct

import numpy as np
import pytest

from gabarites.formats.reading import read_model
from gabarites.geometry.mesh.sampling import face_normals_and_areas


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_with_mixed_polygons_and_colours(tmp_path, form):
    rows = [("fffBBB", (x, y, 0, 255, 0, 51)) for x, y in [(0, 0), (2, 1), (4, 0), (2, 3), (4, 3)]]
    rows += [("Biii", (3, 2, 4, 3)), ("Biiii", (4, 0, 1, 2, 3))]
    header = f"ply\nformat {form} 1.0\nelement vertex 5\n"
    header += "".join(
        f"property {each}\n"
        for each in ("float x", "float y", "float z", "uchar red", "uchar green", "uchar blue")
    )
    header += "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
    order = ">" if "big" in form else "<"
    body = [
        (" ".join(map(str, row)) + "\n").encode() if form == "ascii" else struct.pack(order + codes, *row)
        for codes, row in rows
    ]
    (tmp_path / "a.ply").write_bytes(header.encode() + b"".join(body))
    mesh = read_model(tmp_path / "a.ply").mesh
    assert face_normals_and_areas(mesh.vertices, mesh.faces)[1].sum() == 7
    np.testing.assert_allclose(mesh.colours, [[1, 0, 0.2]] * 5)
