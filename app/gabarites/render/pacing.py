"""Chooses between quick and full drawing for views that move, by how long frames take."""

import statistics
from collections import deque

_BUDGET = 1 / 24  # seconds for drawing a frame, beyond which motion stutters
_HEADROOM = 0.6  # full drawing resumes only under this share of the budget, so that the two do not alternate
_FULL_FRAMES = 3  # that must all be slow: a single one may only have compiled a shader
_QUICK_FRAMES = 10
_USUAL_COST_RATIO = 8.0  # of a full frame to a quick one, until both have been timed


class Pacing:
    """Says whether moving views are drawn quickly, given the time that each frame took."""

    def __init__(self, hurries: bool) -> None:
        self.hurries = hurries
        self._full_times: deque[float] = deque(maxlen=_FULL_FRAMES)
        self._quick_times: deque[float] = deque(maxlen=_QUICK_FRAMES)
        self._cost_ratio = _USUAL_COST_RATIO
        self._slow_time: float | None = None  # of the full frames, until quick ones are timed to compare

    def note_full_frame(self, seconds: float) -> None:
        """Take in the time of a frame that drew some view in full."""
        if self.hurries:
            if seconds < _HEADROOM * _BUDGET:
                self._switch()
            return
        self._full_times.append(seconds)
        if len(self._full_times) == _FULL_FRAMES and min(self._full_times) > _BUDGET:
            self._slow_time = min(self._full_times)
            self._switch()

    def note_quick_frame(self, seconds: float) -> None:
        """Take in the time of a frame that drew its views quickly, and foretell that of a full one."""
        self._quick_times.append(seconds)
        if len(self._quick_times) < _QUICK_FRAMES:
            return
        usual = statistics.median(self._quick_times)
        if self._slow_time is not None:
            self._cost_ratio = self._slow_time / usual
            self._slow_time = None
        if usual * self._cost_ratio < _HEADROOM * _BUDGET:
            self._switch()

    def _switch(self) -> None:
        self.hurries = not self.hurries
        self._full_times.clear()
        self._quick_times.clear()
