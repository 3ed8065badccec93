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
    # Not `want_capture_mouse`, which a gizmo sets too: one can zoom and orbit over that.
    is_taken = imgui.is_window_hovered(imgui.HoveredFlags_.any_window) or imgui.is_any_item_active()
    has_popup = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
    return not (is_taken or has_popup) and camera.rect.holds(*pointer())


def was_pressed_over(camera: Camera) -> bool:
    """Return whether a button went down in the camera's view in this frame."""
    return is_over(camera) and any(map(imgui.is_mouse_clicked, BUTTONS))


def drag_camera(camera: Camera, may_orbit: bool = True) -> None:
    """Orbit the camera with the left or the middle button. With Shift they pan it, as the right does."""
    io = imgui.get_io()
    if not imgui.is_mouse_down(RIGHT) and may_orbit and not io.key_shift:
        camera.orbit(*io.mouse_delta)
    else:
        camera.pan(*io.mouse_delta)


def zoom_camera(camera: Camera) -> None:
    """Zoom towards the pointer by as much as the wheel has turned."""
    if is_over(camera) and imgui.get_io().mouse_wheel:
        camera.zoom(imgui.get_io().mouse_wheel, *pointer())
