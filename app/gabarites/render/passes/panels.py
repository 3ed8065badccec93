"""Draws Dear ImGui's output. moderngl-window's own bridge does not know ImGui's managed textures."""

import ctypes

import moderngl
from imgui_bundle import imgui
from PIL import Image

from gabarites.render.gpu.programs import Programs, confine, set_uniforms


class ImguiPass:
    """Draws the panels, and keeps the textures of their fonts and pictures."""

    def __init__(self, programs: Programs) -> None:
        context = programs.context
        self._context = context
        self._vertices = context.buffer(reserve=4, dynamic=True)
        self._indices = context.buffer(reserve=4, dynamic=True)
        content = [(self._vertices, "2f 2f 4f1", "position", "uv", "colour")]
        self._array = context.vertex_array(programs.get("panels"), content, self._indices, imgui.INDEX_SIZE)
        self._textures: dict[int, moderngl.Texture] = {}
        self._pictures: dict[int, tuple[Image.Image, moderngl.Texture]] = {}
        self._shown: set[int] = set()
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures

    def texture_of(self, picture: Image.Image) -> imgui.ImTextureRef:
        """Return a texture of an image, which is kept for as long as every frame asks for it."""
        if id(picture) not in self._pictures:
            texture = self._context.texture(picture.size, 4, picture.convert("RGBA").tobytes())
            self._pictures[id(picture)] = (
                picture,
                texture,
            )  # holding the picture keeps its id its own
        self._shown.add(id(picture))
        _, texture = self._pictures[id(picture)]
        return imgui.ImTextureRef(texture.glo)

    def forget_unshown(self) -> None:
        """Free the textures that nobody has asked for since the last call."""
        self._pictures = {key: self._pictures[key] for key in self._shown}
        self._shown = set()

    def draw(self, target: moderngl.Framebuffer, size: tuple[int, int]) -> None:
        """Draw the frame that ImGui has just laid out, onto a target of this size in pixels."""
        data = imgui.get_draw_data()
        for texture in imgui.get_platform_io().textures:
            self._update(texture)
        textures = self._textures | {texture.glo: texture for _, texture in self._pictures.values()}
        scale = size[0] / data.display_size.x
        confine(target, (0, 0, *size))
        target.use()
        self._context.enable_only(moderngl.BLEND)
        set_uniforms(self._array.program, display=tuple(data.display_size))
        for commands in data.cmd_lists:
            vertices = commands.vtx_buffer
            indices = commands.idx_buffer
            _copy(self._vertices, vertices.data_address(), len(vertices) * imgui.VERTEX_SIZE)
            _copy(self._indices, indices.data_address(), len(indices) * imgui.INDEX_SIZE)
            for command in commands.cmd_buffer:
                left, top, right, bottom = (round(side * scale) for side in command.clip_rect)
                if command.elem_count and right > left and bottom > top:
                    target.scissor = left, size[1] - bottom, right - left, bottom - top
                    set_uniforms(self._array.program, image=textures[command.get_tex_id()])
                    self._array.render(moderngl.TRIANGLES, command.elem_count, first=command.idx_offset)
        target.scissor = 0, 0, *size

    def _update(self, data: imgui.ImTextureData) -> None:
        """Create, rewrite or free one of ImGui's own textures, as it asks."""
        status = imgui.ImTextureStatus
        if data.status == status.want_create:
            texture = self._context.texture((data.width, data.height), 4, data.get_pixels_array())
            self._textures[texture.glo] = texture
            data.set_tex_id(texture.glo)
            data.set_status(status.ok)
        elif data.status == status.want_updates:
            self._textures[data.tex_id].write(data.get_pixels_array())
            data.set_status(status.ok)
        elif data.status == status.want_destroy:
            del self._textures[data.tex_id]
            data.set_tex_id(0)
            data.set_status(status.destroyed)


def _copy(buffer: moderngl.Buffer, address: int, size: int) -> None:
    """Fill a buffer from ImGui's memory."""
    if size:
        buffer.orphan(size)
        buffer.write(ctypes.string_at(address, size))
