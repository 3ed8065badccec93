"""`LiveViewer`: a program's handle on the window that watches it."""

import atexit
import contextlib
import os
import subprocess
import sys
import threading
from time import sleep
from typing import Self

from numpy.typing import ArrayLike

from gabarites.geometry.checks import finite
from gabarites.live.pipe import Opening, Order, Sender
from gabarites.live.syncs import Backlog, Recorder
from gabarites.overlays.drawing import NamedLines

_WINDOW = "gabarites.cli.live_window"
_USUAL_STEP = 1 / 60  # seconds, from one sync to the next if it is given no time
_BETWEEN_SENDS = 0.01  # seconds, so that a fast program's syncs go in batches
_WAKE_AFTER = 0.2  # seconds: on Windows, Ctrl+C does not end a longer wait


class LiveViewer:
    """A window that watches a program's scene from a process of its own, as `TheApp.launch` gives it.

    It closes at the end of a `with` block, and when the program ends.
    """

    def __init__(self, recorder: Recorder, lines: NamedLines, opening: Opening) -> None:
        self._recorder = recorder
        self._lines = lines
        self._backlog = Backlog()
        self._has_syncs = threading.Event()
        self._time_added = 0.0  # to the program's own, once that has gone back
        self._orders = threading.Condition()  # which guards the next four
        self._is_open = True
        self._is_held = False
        self._steps_allowed = 0
        self._stops_at_hit = opening.stops_at_hit
        # Not `multiprocessing`, whose processes run the user's script again.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", _WINDOW],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,  # Ctrl+C is for the program
        )
        atexit.register(self.close)
        threading.Thread(target=self._send, args=[opening], daemon=True).start()
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        """Whether the window is still there."""
        return self._is_open

    def draw(
        self,
        name: str,
        points: ArrayLike | None = None,
        color: ArrayLike | None = None,
        *,
        plan: ArrayLike | None = None,
    ) -> None:
        """From the next sync on, show a line through (N, 3) points, as `TheApp.draw` does."""
        self._lines.draw(name, points, color, plan)

    def sync(self, time: float | None = None) -> None:
        """Send the scene as it is, and wait only while the user has paused. A closed window is sent nothing.

        `time` is the program's own, in seconds. Without it, each sync counts as a sixtieth of a second.
        """
        shown_time = self._time_to_show(time)
        if not self._is_open:
            return
        sync = self._recorder.record(
            shown_time, self._lines.drawing, self._stops_at_hit, self._time_added > 0
        )
        if sync.is_stop:  # before it is sent, or the order to go on could come first
            self._obey(Order.HOLD)
        self._backlog.put(sync)
        if not self._has_syncs.is_set():
            self._has_syncs.set()
        if self._is_held:
            self._wait_while_held()

    def wait(self) -> None:
        """Return once the user has closed the window."""
        with self._orders:
            while self._is_open:
                self._orders.wait(_WAKE_AFTER)

    def close(self) -> None:
        """Close the window, and end its process."""
        atexit.unregister(self.close)
        self._process.kill()
        self._process.wait()
        with self._orders:
            self._is_open = False
            self._orders.notify_all()
        self._has_syncs.set()

    def _time_to_show(self, time: float | None) -> float:
        """Return the time of the next sync on the window's clock, which never goes back."""
        last = self._recorder.last.time
        if time is None:
            return last + _USUAL_STEP if self._recorder.has_recorded else last
        own = float(finite("time", time))
        if self._recorder.has_recorded and own + self._time_added < last:
            self._time_added = last + _USUAL_STEP - own
        return own + self._time_added

    def _wait_while_held(self) -> None:
        with self._orders:
            while self._is_open and self._is_held and not self._steps_allowed:
                self._orders.wait(_WAKE_AFTER)
            self._steps_allowed = max(self._steps_allowed - 1, 0)

    def _obey(self, order: Order) -> None:
        with self._orders:
            if order is Order.STEP:
                self._steps_allowed += 1
            elif order in (Order.HOLD, Order.GO_ON):
                self._is_held = order is Order.HOLD
                self._steps_allowed = 0
            else:
                self._stops_at_hit = order is Order.STOP_AT_HIT
            self._orders.notify_all()

    def _listen(self) -> None:
        """Take the window's orders until its process ends, however it does."""
        assert self._process.stdout
        with self._process.stdout as orders:
            while byte := orders.read(1):
                self._obey(Order(byte))
        self.close()

    def _send(self, opening: Opening) -> None:
        """Send the syncs as fast as the window takes them, so that only this thread ever waits for it."""
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as stream:  # which breaks as the window ends
            sender = Sender(stream)
            sender.send(opening)
            while self._is_open:
                self._has_syncs.wait()
                self._has_syncs.clear()
                sender.send(self._backlog.take())
                sleep(_BETWEEN_SENDS)
        self._backlog.take()
