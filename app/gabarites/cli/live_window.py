"""The process that `TheApp.launch` starts. It reads syncs from standard input, and answers with orders."""

import contextlib
import os
import signal
import sys
import threading
import traceback
from typing import IO

from gabarites.errors import GabaritesError, plain
from gabarites.live.pipe import Opening, Order, Receiver
from gabarites.live.syncs import Backlog


def main() -> None:
    """Show the program that started this process, until the window is closed or that program ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows it shares the program's console
    # No library may print among the orders. On Windows, one that looks at standard input as it loads would
    # wait for our read to end.
    receiver = Receiver(os.fdopen(os.dup(0), "rb"))
    orders = os.fdopen(os.dup(1), "wb", buffering=0)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    opening = receiver.receive()
    if opening is None:
        return
    arrivals = Backlog()
    threading.Thread(target=_receive, args=[receiver, arrivals], daemon=True).start()
    try:
        _show(opening, arrivals, orders)
    except GabaritesError as error:
        print(f"gabarites: {plain(error)}", file=sys.stderr, flush=True)
    os._exit(0)  # Python would first wait for the read that is under way


def _receive(receiver: Receiver, arrivals: Backlog) -> None:
    """Take in syncs until the pipe closes, which it does however the program ends."""
    try:
        while (syncs := receiver.receive()) is not None:
            for sync in syncs:
                arrivals.put(sync)
    except Exception:
        traceback.print_exc()
    os._exit(0)


def _show(opening: Opening, arrivals: Backlog, orders: IO[bytes]) -> None:
    # Imported only now, while the first syncs are coming in.
    from gabarites.the_app import Launch, TheApp
    from gabarites.workbench.live_player import LivePlayer
    from gabarites.workbench.stage import Stage

    def tell(order: Order) -> None:
        with contextlib.suppress(OSError):  # the program has ended, and this process is about to
            orders.write(order.value)

    player = LivePlayer(opening, arrivals, tell)
    scene = player.mirror.scene
    app = TheApp(Launch(stage=Stage(scene, player)), overlays=opening.overlays, size=opening.size)
    if opening.aim:
        rows, view, follow = opening.aim
        app.look_at(None if rows is None else [scene.subjects[row] for row in rows], view, follow)
    if len(opening.pair) == 2:
        app.explain(*(scene.subjects[row] for row in opening.pair))
    app.run()


if __name__ == "__main__":
    main()
