"""Marks the start of an edit, and undoes and redoes edits."""

from gabarites.workbench.bench import Workbench


def begin_edit(bench: Workbench, changes_layout: bool = True) -> None:
    """Remember the stage for undo. Call it once for each gesture, however many frames that lasts."""
    bench.playback.timeline.leave_the_past()
    bench.undo.before_edit(changes_layout)
    bench.playback.disturb()


def undo(bench: Workbench) -> None:
    """Take back the last edit."""
    bench.playback.timeline.leave_the_past()
    bench.undo.undo()
    bench.playback.disturb()


def redo(bench: Workbench) -> None:
    """Make the edit that was last undone again."""
    bench.playback.timeline.leave_the_past()
    bench.undo.redo()
    bench.playback.disturb()
