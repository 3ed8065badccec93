"""The look of the panels, and the small pieces that they share."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo

from gabarites.errors import plain
from gabarites.overlays.lettering import font_file
from gabarites.render.camera import Rect
from gabarites.render.captions import Pen

FONT_SIZE = 15.0
DIM = (0.62, 0.65, 0.70)

_SHADES = {
    (0.105, 0.115, 0.14): "window_bg menu_bar_bg scrollbar_bg tab",
    (0.135, 0.15, 0.18): "popup_bg title_bg title_bg_active table_header_bg",
    (0.19, 0.21, 0.255): "frame_bg button separator border table_border_light",
    (0.26, 0.29, 0.35): "frame_bg_hovered frame_bg_active button_hovered header_hovered tab_hovered",
    (0.13, 0.36, 0.56): "button_active header header_active tab_selected",
    (0.34, 0.71, 0.95): "check_mark",
    (0.18, 0.47, 0.72): "slider_grab slider_grab_active plot_histogram",
    (0.90, 0.92, 0.94): "text",
    DIM: "text_disabled",
}
# For names in scripts that the main font lacks: whichever of these the system has.
_FALLBACK_FONTS = (
    "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
    "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
    "C:/Windows/Fonts/msyh.ttc",
)


def apply_theme() -> None:
    style, fonts, merged = imgui.get_style(), imgui.get_io().fonts, imgui.ImFontConfig()
    merged.merge_mode = True
    fonts.add_font_from_file_ttf(str(font_file()), FONT_SIZE)
    for path in filter(Path.is_file, map(Path, _FALLBACK_FONTS)):
        fonts.add_font_from_file_ttf(str(path), FONT_SIZE, merged)
    style.frame_rounding = style.grab_rounding = style.popup_rounding = style.tab_rounding = 4
    style.window_border_size, style.scrollbar_size = 0, 10
    style.window_padding, style.frame_padding = imgui.ImVec2(12, 8), imgui.ImVec2(7, 4)
    style.item_spacing = imgui.ImVec2(6, 5)
    style.separator_text_border_size, style.separator_text_padding = 1, imgui.ImVec2(0, 4)
    for colour, names in _SHADES.items():
        for name in names.split():
            style.set_color_(getattr(imgui.Col_, name), imgui.ImVec4(*colour, 1))
    gizmo = im_guizmo.get_style()
    gizmo.translation_line_thickness = gizmo.rotation_line_thickness = 4
    style.set_color_(imgui.Col_.modal_window_dim_bg, imgui.ImVec4(0, 0, 0, 0.5))


@contextmanager
def fixed_panel(name: str, rect: Rect, flags: int = 0) -> Iterator[None]:
    imgui.set_next_window_pos(imgui.ImVec2(*rect[:2]))
    imgui.set_next_window_size(imgui.ImVec2(*rect[2:]))
    kinds = imgui.WindowFlags_
    imgui.begin(name, flags=kinds.no_title_bar | kinds.no_resize | kinds.no_move | kinds.no_nav_focus | flags)
    try:
        yield
    finally:
        imgui.end()


def as_label(name: object) -> str:
    """ImGui hides what follows ## in a label."""
    return re.sub("#(?=#)", "# ", plain(name))


def paragraph(text: object, colour: tuple[float, float, float] | None = None) -> None:
    imgui.push_style_color(
        imgui.Col_.text, imgui.ImVec4(*colour, 1) if colour else imgui.get_style().color_(imgui.Col_.text)
    )
    imgui.push_text_wrap_pos(0)
    imgui.text_unformatted(plain(text))
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()


def share_of_width(columns: int) -> float:
    """Asked at the start of a row."""
    return (imgui.get_content_region_avail().x - imgui.get_style().item_spacing.x * (columns - 1)) / columns


def button(label: str, width: float = 0, is_on: bool = False) -> bool:
    colours = imgui.Col_
    for colour in (colours.button, colours.button_hovered):
        imgui.push_style_color(colour, imgui.get_style().color_(colours.button_active if is_on else colour))
    pressed = imgui.button(label, imgui.ImVec2(width, 0))
    imgui.pop_style_color(2)
    return pressed


def choice(name: str, options: Sequence[str], chosen: str | None) -> str | None:
    """A row of buttons. Gives the one that was pressed."""
    width, pressed = share_of_width(len(options)), None
    for column, option in enumerate(options):
        if column:
            imgui.same_line()
        if button(f"{option}##{name}", width, option == chosen):
            pressed = option
    return pressed


def caption(text: str, width: float = 68) -> None:
    """In front of a control, which then fills the row."""
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(text)
    imgui.same_line(width + imgui.get_style().window_padding.x)
    imgui.set_next_item_width(-1)


def figures(name: str, rows: Sequence[Sequence[str]], first_width: float = 1.5) -> None:
    """A table with dim row names and right-aligned figures."""
    if imgui.begin_table(name, len(rows[0])):
        for column in range(len(rows[0])):
            imgui.table_setup_column("", imgui.TableColumnFlags_.width_stretch, 1 if column else first_width)
        for title, *cells in rows:
            imgui.table_next_column()
            imgui.text_disabled(title)
            for cell in cells:
                imgui.table_next_column()
                slack = imgui.get_content_region_avail().x - imgui.calc_text_size(cell).x
                imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + slack)
                imgui.text_unformatted(cell)
        imgui.end_table()


def section(title: str, is_open: bool = False) -> bool:
    """A heading that folds away what is under it."""
    imgui.push_style_color(imgui.Col_.header, imgui.get_style().color_(imgui.Col_.popup_bg))
    is_unfolded = imgui.collapsing_header(title, imgui.TreeNodeFlags_.default_open if is_open else 0)
    imgui.pop_style_color()
    return is_unfolded


def rows_in_view(count: int) -> Iterator[int]:
    """Of a list of rows of one height."""
    clipper = imgui.ListClipper()
    clipper.begin(count)
    while clipper.step():
        yield from range(clipper.display_start, clipper.display_end)


def ink(colour: tuple[float, ...]) -> int:
    return imgui.get_color_u32(imgui.ImVec4(*colour))


def scene_pen() -> Pen:
    """Writes over the scene and under the panels."""
    canvas, point = imgui.get_background_draw_list(), imgui.ImVec2

    return Pen(
        FONT_SIZE,
        lambda text: imgui.calc_text_size(text).x,
        lambda x, y, text, colour: canvas.add_text(point(x, y), ink(colour), text),
        lambda r, colour: canvas.add_rect_filled(
            point(r.x, r.y), point(r.x + r.width, r.y + r.height), ink(colour), 3 * (r.width > 20)
        ),
    )
