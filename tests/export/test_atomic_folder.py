"""An export that is stopped at any step leaves the old folder or the new one, and the next one goes on."""

import itertools
import os
import sys
from pathlib import Path

import pytest

from gabarites import GabaritesError
from gabarites.export import atomic_folder
from gabarites.export.folders import write_folder
from gabarites.files import Permit

OLD = {"car.xml": b"old", "meshes/a.obj": b"old a", "meshes/gone.obj": b"gone"}
NEW = {"car.xml": b"new", "meshes/a.obj": b"new a", "textures/b.png": b"b"}
MINE = {"notes/mine.txt": b"mine"}
STEPS = ("rename", "replace", "link", "unlink", "mkdir", "fsync", "rmdir")


def write(folder, files):
    write_folder(folder, files, folder.parent / "car.obj", "mujoco", Permit())


def old_export(parent):
    write(parent / "car", OLD)
    (parent / "car/notes").mkdir()
    (parent / "car/notes/mine.txt").write_bytes(b"mine")
    return parent / "car"


def files_in(folder):
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def stopped_at(step, folder, error, monkeypatch):
    """Export, raising `error` after so many changes to the disk. Return whether it got that far."""
    calls = itertools.count()

    def stopping(function):
        def call(*arguments, **keywords):
            result = function(*arguments, **keywords)
            if next(calls) == step:
                if error is SystemExit:  # like a kill, which runs no clean-up
                    patch.setattr(atomic_folder, "recover", lambda _: None)
                raise error
            return result

        return call

    with monkeypatch.context() as patch:
        for name in STEPS:
            patch.setattr(os, name, stopping(getattr(os, name)))
        try:
            write(folder, NEW)
        except (KeyboardInterrupt, SystemExit):
            return True
    return False


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("can_swap", [True, False])
def test_an_interruption_leaves_one_whole_folder(tmp_path, monkeypatch, error, can_swap):
    if not can_swap:
        monkeypatch.setattr(atomic_folder, "_swap_atomically", lambda *_: False)
    outcomes = []
    for step in itertools.count():
        folder = old_export(tmp_path / str(step))
        if not stopped_at(step, folder, error, monkeypatch):
            break
        if error is SystemExit and not (can_swap and sys.platform == "linux") and not folder.exists():
            atomic_folder.recover(folder)
        outcomes.append(files_in(folder))
        write(folder, NEW | {"car.xml": b"next"})
        assert files_in(folder) == NEW | MINE | {"car.xml": b"next"}
        assert list(folder.parent.iterdir()) == [folder]
    assert [files for files, _ in itertools.groupby(outcomes)] == [OLD | MINE, NEW | MINE]


@pytest.mark.parametrize("exists", [False, True])
def test_a_full_disk_changes_nothing(tmp_path, monkeypatch, exists):
    if exists:
        old_export(tmp_path)
    before = files_in(tmp_path)
    room = [None, None]

    def fsync(_):
        if not room:
            raise OSError(28, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(GabaritesError, match="No space left"):
        write(tmp_path / "car", NEW)
    assert files_in(tmp_path) == before
    assert len(list(tmp_path.iterdir())) == int(exists)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot rename the current folder")
def test_a_shell_in_the_folder_sees_the_new_export(tmp_path, monkeypatch):
    monkeypatch.chdir(old_export(tmp_path))
    write(tmp_path / "car", NEW)
    assert files_in(Path()) == NEW | MINE
