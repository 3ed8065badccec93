"""Moving a camera with the mouse."""

from imgui_bundle import imgui

from gabarites.render.camera import Camera

LEFT, RIGHT, MIDDLE = 0, 1, 2


def pointer() -> tuple[float, float]:
    position = imgui.get_io().mouse_pos
    return position.x, position.y


def is_over(camera: Camera) -> bool:
    return not imgui.get_io().want_capture_mouse and camera.rect.holds(*pointer())


def was_pressed_over(camera: Camera) -> bool:
    return is_over(camera) and any(map(imgui.is_mouse_clicked, (LEFT, RIGHT, MIDDLE)))


def drag_camera(camera: Camera, may_orbit: bool = True) -> None:
    """The left button orbits. The others pan, and so does the left with Shift."""
    io = imgui.get_io()
    if imgui.is_mouse_down(LEFT) and may_orbit and not io.key_shift:
        camera.orbit(*io.mouse_delta)
    else:
        camera.pan(*io.mouse_delta)


def zoom_camera(camera: Camera) -> None:
    if is_over(camera) and imgui.get_io().mouse_wheel:
        camera.zoom(imgui.get_io().mouse_wheel, *pointer())
