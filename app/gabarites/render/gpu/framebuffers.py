"""The framebuffers that the passes draw into."""

from functools import cached_property

import moderngl

_MULTISAMPLES = 4


def depth_framebuffer(depths: moderngl.Texture | moderngl.Renderbuffer) -> moderngl.Framebuffer:
    """Return a framebuffer that draws only into these depths."""
    context = depths.ctx
    if "GL_ARB_ES2_compatibility" in context.extensions:
        return context.framebuffer(depth_attachment=depths)
    # Plain OpenGL 3.3 wants the read buffer to be attached, and moderngl cannot switch that buffer off.
    return context.framebuffer(context.renderbuffer(depths.size, components=1), depths)


def write_depth(target: moderngl.Framebuffer, on: bool) -> None:
    """Bind the target, and say whether drawing changes its depths."""
    target.depth_mask = on
    target.use()


class ViewBuffers:
    """The framebuffers of one view. Each is made when it is first used, and freed with this object."""

    def __init__(self, context: moderngl.Context, size: tuple[int, int]) -> None:
        self._context = context
        self._size = size
        self._volume_layers: dict[int, moderngl.Framebuffer] = {}

    @cached_property
    def depths(self) -> moderngl.Framebuffer:
        """Return the target of the depth pre-pass."""
        return depth_framebuffer(self._readable_depths(self._size))

    @cached_property
    def noisy_shade(self) -> moderngl.Framebuffer:
        """Return the target for ambient occlusion and soft shadows, before they are blurred."""
        return self._context.framebuffer(self._context.texture(self._size, 2))

    @cached_property
    def shade(self) -> moderngl.Framebuffer:
        """Return the target for ambient occlusion and soft shadows, after they are blurred."""
        return self._context.framebuffer(self._context.texture(self._size, 2))

    @cached_property
    def multisampled(self) -> moderngl.Framebuffer:
        """Return the target on which the surfaces are shaded."""
        samples = min(_MULTISAMPLES, self._context.max_samples)
        return self._context.simple_framebuffer(self._size, samples=samples)

    @cached_property
    def image(self) -> moderngl.Framebuffer:
        """Return the target that keeps the finished surfaces."""
        return self._context.framebuffer(self._context.texture(self._size, 4))

    def volume_layer(self, samples: int) -> moderngl.Framebuffer:
        """Return the target for the volumes' fills and outlines, with `samples` texels along a pixel."""
        if samples not in self._volume_layers:
            width, height = self._size
            size = width * samples, height * samples
            colours = [self._context.texture(size, 4) for _ in range(2)]
            self._volume_layers[samples] = self._context.framebuffer(colours, self._readable_depths(size))
        return self._volume_layers[samples]

    def _readable_depths(self, size: tuple[int, int]) -> moderngl.Texture:
        """Return a depth texture that shaders read as numbers, and do not compare with."""
        depths = self._context.depth_texture(size)
        depths.compare_func = ""
        return depths
