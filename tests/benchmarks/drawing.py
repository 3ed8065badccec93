"""A frame of the viewer while things move, against a bare instanced draw of the same meshes with a shadow
pass.
"""

import tempfile
from pathlib import Path

import moderngl
import numpy as np

from benchmarks.timing import interleaved, milliseconds, print_table
from gabarites.geometry.transforms import look_at, orthographic
from gabarites.loading.draw_jobs import joined
from gabarites.overlays.picture import batches_of
from gabarites.render.camera import Camera
from gabarites.render.offscreen import create_context
from gabarites.render.renderer import Renderer, is_software
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.pictures import outline_of, scene_picture
from gabarites.workbench.stage import Request

SIZE = 1280, 720
VERTEX = """#version 330
uniform mat4 camera, light;
in vec3 position, normal, origin; in vec4 turn; out vec3 n, place;
vec3 turned(vec3 v) { return v + 2 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v); }
void main() {
    vec4 world = vec4(origin + turned(position), 1);
    n = turned(normal); place = (light * world).xyz * 0.5 + 0.499; gl_Position = camera * world;
}"""
LIT = """#version 330
uniform sampler2DShadow map; in vec3 n, place; out vec4 colour;
void main() {
    colour = vec4(vec3(0.3 + 0.6 * max(dot(normalize(n), vec3(.27, .63, .72)), 0) * texture(map, place)), 1);
}"""


class BareDraw:
    """One call a model and one for the table: no materials, glass or overlay, and one shadow tap."""

    def __init__(self, context, scene, camera, shadow_side):
        self.context = context
        self.map = context.depth_texture((shadow_side, shadow_side))
        self.shadows = context.framebuffer(depth_attachment=self.map)
        radius = np.hypot(*scene.table) / 2 + 2
        light = orthographic(radius, radius, -3 * radius, 3 * radius) @ look_at(
            (3, 7, 8), (0, 0, 0), (0, 1, 0)
        )
        depth, lit = context.program(VERTEX, "#version 330\nvoid main() {}"), context.program(VERTEX, LIT)
        for uniform, matrix in (
            (depth["camera"], light),
            (lit["light"], light),
            (lit["camera"], camera.projection @ camera.view),
        ):
            uniform.write(matrix.T.astype("f4").tobytes())
        meshes = [
            (*joined(mesh.jobs), np.vstack([job.normals for job in mesh.jobs]), poses[:, :7])
            for mesh, poses, *_ in batches_of(scene)
        ]
        corners = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * (
            scene.table[0] / 2,
            0,
            scene.table[1] / 2,
        )
        meshes.append((corners, np.array([0, 1, 2, 0, 2, 3]), np.tile((0, 1, 0), (4, 1)), np.eye(7)[6:]))
        self.passes = [], []
        for vertices, faces, normals, poses in meshes:
            points, facing, placed = (
                context.buffer(rows.astype("f4").tobytes()) for rows in (vertices, normals, poses)
            )
            content, indices = (
                [(points, "3f", "position"), (placed, "3f 4f/i", "origin", "turn")],
                context.buffer(faces.astype("i4")),
            )
            self.passes[0].append((context.vertex_array(depth, content, indices), len(poses)))
            self.passes[1].append(
                (context.vertex_array(lit, [*content, (facing, "3f", "normal")], indices), len(poses))
            )
        self.passes[0].pop()  # the table casts no shadow

    def draw(self, target):
        self.context.enable_only(moderngl.DEPTH_TEST)
        self.map.use(0)
        for framebuffer, arrays in zip((self.shadows, target), self.passes):
            framebuffer.use()
            framebuffer.clear()
            for array, count in arrays:
                array.render(instances=count)
        self.context.finish()


def measure(context, count):
    bench, camera = Workbench(Notices()), Camera()
    bench.open(Request(count=count))
    camera.frame(outline_of(bench))
    renderer, targets = (
        Renderer(context),
        [context.simple_framebuffer(SIZE) for _ in range(2)],
    )
    bare = BareDraw(context, bench.scene, camera, 1024 if is_software(context) else 2048)
    calls, render = [], moderngl.VertexArray.render

    def ours():
        camera.yaw += 1e-6  # or a GPU would paste the picture that it has kept
        picture = scene_picture(bench, bench.scene.check_collisions())
        renderer.draw(targets[0], picture, camera, SIZE[1], pace="moving")
        context.finish()

    ours()
    renderer._meshes._worker.submit(int).result()  # the simpler meshes are ready
    moderngl.VertexArray.render = lambda *args, **how: (calls.append(1), render(*args, **how))
    ours()
    moderngl.VertexArray.render = render
    bare.draw(targets[1])
    # Both must have drawn the same outline, or the comparison means nothing.
    covered = [np.frombuffer(t.read(components=1, attachment=-1, dtype="f4"), "f4") < 1 for t in targets]
    assert (covered[0] != covered[1]).mean() < 0.04 < covered[1].mean()
    times = interleaved({"ours": ours, "bare": lambda: bare.draw(targets[1])}, budget=3)
    return (
        f"{count:,}",
        milliseconds(times["ours"]),
        milliseconds(times["bare"]),
        f"{times['ours'] / times['bare']:.2f}",
        len(calls),
    )


def frame_of_a_run(context, path, sizes):
    """Return a job that draws a frame of a run with a car of each of these lengths and widths."""
    rows = [
        f"{t},{k},{k % 20 * 7 + t},{k // 20 * 4},0,{length},{width}"
        for t in (0, 1)
        for k, (length, width) in enumerate(sizes)
    ]
    path.write_text("\n".join(["time,id,x,y,heading,length,width", *rows]))
    bench, camera = Workbench(Notices()), Camera()
    bench.open(Request((path,)))
    camera.frame(outline_of(bench))
    renderer, target = Renderer(context), context.simple_framebuffer(SIZE)

    def frame():
        bench.stage.mover.replay.seek((bench.stage.mover.time + 0.01) % 1)
        picture = scene_picture(bench, bench.scene.check_collisions())
        renderer.draw(target, picture, camera, SIZE[1], pace="moving")
        context.finish()

    frame()
    renderer._meshes._worker.submit(int).result()  # the simpler meshes are ready
    frame()
    return frame


def compare_sizes(context, count=200):
    sizes = np.random.default_rng(0).uniform((4.3, 1.75), (4.9, 1.9), (count, 2))
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            "one": frame_of_a_run(context, Path(folder, "one.csv"), [sizes.mean(axis=0)] * count),
            "many": frame_of_a_run(context, Path(folder, "many.csv"), sizes),
        }
    one, many = interleaved(jobs, budget=3).values()
    row = count, milliseconds(one), milliseconds(many, one)
    print_table("A frame of a run, ms", ("agents", "of one size", "of a size each"), [row])


def run():
    context = create_context()
    counts = (12, 1000) if is_software(context) else (12, 1000, 10_000)
    title = f"A frame at 1280x720 on {context.info['GL_RENDERER']}, ms"
    print_table(
        title, ("cars", "ours", "bare draw", "ratio", "our draw calls"), [measure(context, n) for n in counts]
    )
    compare_sizes(context)
