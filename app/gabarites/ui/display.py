"""Tells whether a window can be opened, without importing what draws one."""

import os
import sys

from gabarites.errors import GabaritesError


def require_display() -> None:
    """Raise an error that says what the system lacks, if it has no display for a window."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        lack = "there is no display"
        if os.environ.get("WAYLAND_DISPLAY"):
            lack = (
                "on Wayland the window needs XWayland: install it (xwayland) and enable it in the compositor"
            )
        raise GabaritesError(f"{lack}; `gabarites render -o out.png` draws with no window")
