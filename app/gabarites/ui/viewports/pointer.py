"""Where the pointer is, and how it moves a camera."""

from imgui_bundle import imgui

from gabarites.render.camera import Camera

LEFT, RIGHT, MIDDLE = 0, 1, 2
BUTTONS = LEFT, RIGHT, MIDDLE
CLICK_SLACK = 3  # points: a press that moves farther is a drag


def pointer() -> tuple[float, float]:
    """Return the pointer's position in the window, in points."""
    position = imgui.get_io().mouse_pos
    return position.x, position.y


def is_over(camera: Camera) -> bool:
    """Return whether the pointer is in the camera's view, with no panel or menu under it."""
    return not imgui.get_io().want_capture_mouse and camera.rect.holds(*pointer())


def was_pressed_over(camera: Camera) -> bool:
    """Return whether a button went down in the camera's view in this frame."""
    return is_over(camera) and any(map(imgui.is_mouse_clicked, BUTTONS))


def drag_camera(camera: Camera, may_orbit: bool = True) -> None:
    """Orbit the camera with the left button. The others pan it, and so does the left with Shift."""
    io = imgui.get_io()
    if imgui.is_mouse_down(LEFT) and may_orbit and not io.key_shift:
        camera.orbit(*io.mouse_delta)
    else:
        camera.pan(*io.mouse_delta)


def zoom_camera(camera: Camera) -> None:
    """Zoom towards the pointer by as much as the wheel has turned."""
    if is_over(camera) and imgui.get_io().mouse_wheel:
        camera.zoom(imgui.get_io().mouse_wheel, *pointer())
