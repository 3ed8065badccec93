"""The theme of the panels, and the small widgets that they share."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo

from gabarites.errors import plain
from gabarites.overlays.lettering import font_file
from gabarites.overlays.sketch import Colour
from gabarites.render.camera import Rect
from gabarites.render.captions import Pen

FONT_SIZE = 15.0
PANEL: Colour = (0.105, 0.115, 0.14)
TEXT: Colour = (0.90, 0.92, 0.94)
DIM: Colour = (0.62, 0.65, 0.70)

# Each colour of the theme, and the names of ImGui's colours that take it.
_SHADES = {
    PANEL: "window_bg menu_bar_bg scrollbar_bg tab",
    (0.135, 0.15, 0.18): "popup_bg title_bg title_bg_active table_header_bg",
    (0.19, 0.21, 0.255): "frame_bg button separator border table_border_light",
    (0.26, 0.29, 0.35): "frame_bg_hovered frame_bg_active button_hovered header_hovered tab_hovered",
    (0.13, 0.36, 0.56): "button_active header header_active tab_selected",
    (0.34, 0.71, 0.95): "check_mark",
    (0.18, 0.47, 0.72): "slider_grab slider_grab_active plot_histogram",
    TEXT: "text",
    DIM: "text_disabled",
}
# For names in scripts that the main font lacks: whichever of these the system has.
_FALLBACK_FONTS = (
    "/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",
    "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
    "/System/Library/Fonts/Supplemental/Arial Unicode.ttf",
    "C:/Windows/Fonts/msyh.ttc",
)
_CAPTION_WIDTH = 68  # points, as are all sizes in the panels
_NARROWEST_ROUNDED = 20  # a narrower rectangle is a swatch of a legend, which must join its neighbours
_ROUNDING = 4  # of the corners of widgets
_GIZMO_LINE = 4
_TOOLTIP_WIDTH = 28 * FONT_SIZE


def apply_theme() -> None:
    """Give ImGui our fonts, spacing and colours."""
    fonts = imgui.get_io().fonts
    fonts.add_font_from_file_ttf(str(font_file()), FONT_SIZE)
    merged = imgui.ImFontConfig()
    merged.merge_mode = True
    for path in filter(Path.is_file, map(Path, _FALLBACK_FONTS)):
        fonts.add_font_from_file_ttf(str(path), FONT_SIZE, merged)

    style = imgui.get_style()
    style.frame_rounding = _ROUNDING
    style.grab_rounding = _ROUNDING
    style.popup_rounding = _ROUNDING
    style.tab_rounding = _ROUNDING
    style.window_border_size = 0
    style.scrollbar_size = 10
    style.window_padding = imgui.ImVec2(12, 8)
    style.frame_padding = imgui.ImVec2(7, 4)
    style.item_spacing = imgui.ImVec2(6, 5)
    style.separator_text_border_size = 1
    style.separator_text_padding = imgui.ImVec2(0, 4)
    for colour, names in _SHADES.items():
        for name in names.split():
            style.set_color_(getattr(imgui.Col_, name), imgui.ImVec4(*colour, 1))
    style.set_color_(imgui.Col_.modal_window_dim_bg, imgui.ImVec4(0, 0, 0, 0.5))

    gizmo = im_guizmo.get_style()
    gizmo.translation_line_thickness = _GIZMO_LINE
    gizmo.rotation_line_thickness = _GIZMO_LINE
    gizmo.scale_line_thickness = _GIZMO_LINE


@contextmanager
def fixed_panel(name: str, rect: Rect, flags: int = 0) -> Iterator[None]:
    """Draw the block's widgets in a panel that fills this rectangle, and cannot be moved."""
    imgui.set_next_window_pos(imgui.ImVec2(rect.x, rect.y))
    imgui.set_next_window_size(imgui.ImVec2(rect.width, rect.height))
    kinds = imgui.WindowFlags_
    imgui.begin(name, flags=kinds.no_title_bar | kinds.no_resize | kinds.no_move | kinds.no_nav_focus | flags)
    try:
        yield
    finally:
        imgui.end()


def as_label(name: object) -> str:
    """Return a user's text in a form that is safe in a label, where ImGui would hide what follows ##."""
    return re.sub("#(?=#)", "# ", plain(name))


def shortened(text: str, width: float) -> str:
    """Return the text, with its middle left out if it is wider than this. Names often differ at the end."""
    full_width = imgui.calc_text_size(text).x
    if full_width <= width:
        return text
    for kept in range(int(len(text) * width / full_width), 1, -1):
        short = f"{text[: (kept + 1) // 2]}…{text[-(kept // 2) :]}"
        if imgui.calc_text_size(short).x <= width:
            return short
    return "…"


def paragraph(text: object, colour: Colour = TEXT) -> None:
    """Write text that wraps at the edge of the panel."""
    imgui.push_style_color(imgui.Col_.text, imgui.ImVec4(*colour, 1))
    imgui.push_text_wrap_pos(0)
    imgui.text_unformatted(plain(text))
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()


def two_line_paragraph(text: object, colour: Colour = TEXT) -> None:
    """Write a paragraph that takes at least two lines, so that what is below holds still as it changes."""
    top = imgui.get_cursor_pos_y()
    paragraph(text, colour)
    below = top + imgui.get_text_line_height() + imgui.get_text_line_height_with_spacing()
    imgui.set_cursor_pos_y(max(below, imgui.get_cursor_pos_y()))


def tooltip(text: object) -> None:
    """Give the last widget a tooltip, which wraps if it is long."""
    if imgui.begin_item_tooltip():
        imgui.push_text_wrap_pos(_TOOLTIP_WIDTH)
        imgui.text_unformatted(plain(text))
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def free_width() -> float:
    """Return the width that is left in the row."""
    return imgui.get_content_region_avail().x


def share_of_width(columns: int) -> float:
    """Return the width of each of this many widgets that fill a row. Call it at the start of the row."""
    return (free_width() - imgui.get_style().item_spacing.x * (columns - 1)) / columns


def button(label: str, width: float = 0, is_on: bool = False) -> bool:
    """Draw a button, lit if it `is_on`, and return whether it was pressed. A width of -1 fills the row."""
    colours = imgui.Col_
    for colour in (colours.button, colours.button_hovered):
        imgui.push_style_color(colour, imgui.get_style().color_(colours.button_active if is_on else colour))
    is_pressed = imgui.button(label, imgui.ImVec2(width, 0))
    imgui.pop_style_color(2)
    return is_pressed


def menu_item(label: str, note: str = "", is_on: bool = False, is_enabled: bool = True) -> bool:
    """Draw an entry of a menu, with a dim note at its right, and return whether it was chosen."""
    is_chosen, _ = imgui.menu_item(label, note, is_on, is_enabled)
    return is_chosen


def choice(name: str, options: Sequence[str], chosen: str | None, is_tight: bool = False) -> str | None:
    """Draw a row of buttons with the chosen one lit, and return the one that was pressed, if any.

    They are equally wide, unless the row `is_tight` and each must make do with what its word needs.
    """
    needs = [imgui.calc_text_size(option).x if is_tight else 0 for option in options]
    spare = share_of_width(len(options)) - sum(needs) / len(options)
    pressed = None
    imgui.push_style_var_x(imgui.StyleVar_.frame_padding, 0)
    for column, (option, need) in enumerate(zip(options, needs)):
        if column:
            imgui.same_line()
        if button(f"{option}##{name}", need + spare, option == chosen):
            pressed = option
    imgui.pop_style_var()
    return pressed


def caption(text: str) -> None:
    """Write a dim name in front of the next widget, which then fills the row."""
    imgui.align_text_to_frame_padding()
    imgui.text_disabled(text)
    imgui.same_line(_CAPTION_WIDTH + imgui.get_style().window_padding.x)
    imgui.set_next_item_width(-1)


def figures(name: str, rows: Sequence[Sequence[str]], first_width: float = 1.5) -> None:
    """Draw a table with dim row names and right-aligned figures.

    `first_width` is that of the names' column, as a multiple of each other column's.
    """
    columns = len(rows[0])
    if not imgui.begin_table(name, columns):
        return
    for column in range(columns):
        imgui.table_setup_column("", imgui.TableColumnFlags_.width_stretch, 1 if column else first_width)
    for title, *cells in rows:
        imgui.table_next_column()
        imgui.text_disabled(title)
        for cell in cells:
            imgui.table_next_column()
            imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + free_width() - imgui.calc_text_size(cell).x)
            imgui.text_unformatted(cell)
    imgui.end_table()


def section(title: str, is_open: bool = False) -> bool:
    """Draw a heading that folds away what is under it, and return whether it is unfolded."""
    imgui.push_style_color(imgui.Col_.header, imgui.get_style().color_(imgui.Col_.popup_bg))
    is_unfolded = imgui.collapsing_header(title, imgui.TreeNodeFlags_.default_open if is_open else 0)
    imgui.pop_style_color()
    return is_unfolded


def rows_in_view(count: int) -> Iterator[int]:
    """Yield the indices of the visible rows of a list whose rows are equally high."""
    clipper = imgui.ListClipper()
    clipper.begin(count)
    while clipper.step():
        yield from range(clipper.display_start, clipper.display_end)


def ink(colour: tuple[float, ...]) -> int:
    """Return an RGBA colour packed as ImGui's draw lists take it."""
    return imgui.get_color_u32(imgui.ImVec4(*colour))


def scene_pen() -> Pen:
    """Return a pen that writes over the scene and under the panels."""
    canvas = imgui.get_background_draw_list()

    def write(x: float, y: float, text: str, colour: tuple[float, ...]) -> None:
        canvas.add_text(imgui.ImVec2(x, y), ink(colour), text)

    def fill(rect: Rect, colour: tuple[float, ...]) -> None:
        far_corner = imgui.ImVec2(rect.x + rect.width, rect.y + rect.height)
        rounding = 3 if rect.width > _NARROWEST_ROUNDED else 0
        canvas.add_rect_filled(imgui.ImVec2(rect.x, rect.y), far_corner, ink(colour), rounding)

    return Pen(FONT_SIZE, lambda text: imgui.calc_text_size(text).x, write, fill)
