"""Small files of each format, written from their specifications."""

import base64
import json
import struct

import DracoPy
import meshopt
import numpy as np

_COMPONENTS = {"float32": 5126, "uint32": 5125, "uint16": 5123, "uint8": 5121}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf:
    def __init__(self):
        self.tree = {
            "asset": {"version": "2.0"},
            "bufferViews": [],
            "accessors": [],
            "meshes": [],
            "nodes": [],
        }
        self.data = b""

    def add(self, key, entry):
        self.tree.setdefault(key, []).append(entry)
        return len(self.tree[key]) - 1

    def view(self, content):
        self.data += bytes(-len(self.data) % 4) + content
        offset = len(self.data) - len(content)
        return self.add("bufferViews", {"buffer": 0, "byteOffset": offset, "byteLength": len(content)})

    def accessor(self, rows, dtype="float32", stored=True):
        rows = np.asarray(rows, dtype).reshape(len(rows), -1)
        entry = {"componentType": _COMPONENTS[dtype], "count": len(rows), "type": _TYPES[rows.shape[1]]}
        return self.add("accessors", entry | ({"bufferView": self.view(rows.tobytes())} if stored else {}))

    def node(self, primitive, mesh=(), **node):
        return self.add(
            "nodes", {"mesh": self.add("meshes", {"primitives": [primitive], **dict(mesh)}), **node}
        )

    def save(self, path, *required):
        uri = "data:;base64," + base64.b64encode(self.data).decode()
        more = {"buffers": [{"uri": uri, "byteLength": len(self.data)}], "extensionsRequired": required}
        path.write_text(json.dumps(self.tree | more))
        return path


def write_draco(path, vertices, faces, spoil=bytes):
    gltf, name = Gltf(), "KHR_draco_mesh_compression"
    stream = {"bufferView": gltf.view(spoil(DracoPy.encode(vertices, faces, quantization_bits=20)))}
    gltf.node(
        {
            "attributes": {"POSITION": gltf.accessor(vertices, stored=False)},
            "indices": gltf.accessor(faces.ravel(), "uint32", stored=False),
            "extensions": {name: stream | {"attributes": {"POSITION": 0}}},
        },
        name="body",
    )
    return gltf.save(path, name)


def write_meshopt(path, vertices, faces, spoil=bytes, count=None):
    gltf, name = Gltf(), "EXT_meshopt_compression"
    rows = np.asarray(vertices, "float32")
    view = gltf.view(spoil(meshopt.encode_gltf_buffer(rows, "ATTRIBUTES")))
    packed = gltf.tree["bufferViews"][view]
    packed["extensions"] = {
        name: packed | {"byteStride": 12, "count": count or len(rows), "mode": "ATTRIBUTES"}
    }
    packed["byteLength"] = rows.nbytes
    positions = gltf.accessor(rows, stored=False)
    gltf.tree["accessors"][positions]["bufferView"] = view
    gltf.node(
        {"attributes": {"POSITION": positions}, "indices": gltf.accessor(faces.ravel(), "uint32")},
        name="body",
    )
    return gltf.save(path, name)


def _z_up(vertices):
    return vertices[:, [0, 2, 1]] * (1, -1, 1)


def _listed(values, comma=" "):
    return comma.join(map(str, np.ravel(values).tolist()))


def write_dae(path, vertices, faces, spoil=bytes):
    """In centimetres, with Z up."""
    text = f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.01"/><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh><source id="s">
<float_array id="f" count="{vertices.size}">{_listed(100 * _z_up(vertices))}</float_array>
<technique_common><accessor source="#f" count="{len(vertices)}" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles count="{len(faces)}"><input semantic="VERTEX" source="#v" offset="0"/>
<p>{_listed(faces)}</p></triangles></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node id="body" name="body"><instance_geometry url="#g"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#w"/></scene></COLLADA>"""
    path.write_bytes(spoil(text.encode()))
    return path


def write_fbx(path, vertices, faces, spoil=bytes):
    """In millimetres, with Z up."""
    settings = {"UpAxis": 2, "UpAxisSign": 1, "FrontAxis": 1, "FrontAxisSign": -1, "CoordAxis": 0}
    axes = "\n".join(f'P: "{name}", "int", "Integer", "",{value}' for name, value in settings.items())
    corners = np.column_stack([faces[:, :2], ~faces[:, 2]])
    text = f"""; FBX 7.4.0 project file
FBXHeaderExtension: {{
FBXVersion: 7400
}}
GlobalSettings: {{
Properties70: {{
{axes}
P: "UnitScaleFactor", "double", "Number", "",0.1
}}
}}
Objects: {{
Geometry: 1, "Geometry::", "Mesh" {{
Vertices: *{vertices.size} {{
a: {_listed(1000 * _z_up(vertices), ",")}
}}
PolygonVertexIndex: *{faces.size} {{
a: {_listed(corners, ",")}
}}
}}
Model: 2, "Model::body", "Mesh" {{
Version: 232
}}
}}
Connections: {{
C: "OO",2,0
C: "OO",1,2
}}
"""
    path.write_bytes(spoil(text.encode()))
    return path


def write_3ds(path, vertices, faces, spoil=bytes, name=b"body"):
    def chunk(kind, *parts):
        return struct.pack("<HI", kind, 6 + sum(map(len, parts))) + b"".join(parts)

    points = chunk(0x4110, struct.pack("<H", len(vertices)), _z_up(vertices).astype("<f4").tobytes())
    triangles = chunk(
        0x4120, struct.pack("<H", len(faces)), np.pad(faces, [(0, 0), (0, 1)]).astype("<u2").tobytes()
    )
    objects = chunk(0x3D3D, chunk(0x4000, name + b"\0", chunk(0x4100, points, triangles)))
    nodes = chunk(0xB000, chunk(0xB002, chunk(0xB010, name + b"\0", struct.pack("<HHh", 0, 0, -1))))
    path.write_bytes(spoil(chunk(0x4D4D, objects, nodes)))
    return path
