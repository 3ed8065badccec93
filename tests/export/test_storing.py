"""An export touches only what it wrote, whatever stops it and whatever runs beside it."""

import itertools
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from gabarites import GabaritesError
from gabarites.export import storing
from gabarites.export.storing import Destination, digest_of
from gabarites.files import Permit, check_writable

OLD = {"meshes/a.obj": b"old a", "meshes/gone.obj": b"gone", "car.xml": b"old"}
NEW = {"meshes/a.obj": b"new a", "textures/b.png": b"b", "car.xml": b"new"}
MINE = {"notes/mine.txt": b"mine"}
STEPS = ("replace", "unlink", "mkdir", "fsync")


def write(folder, files, engine="mujoco"):
    Destination(folder, folder.parent / "car.obj", engine).store(files, Permit())


def old_export(parent):
    write(parent / "car", OLD)
    (parent / "car/notes").mkdir()
    (parent / "car/notes/mine.txt").write_bytes(b"mine")
    return parent / "car"


def files_in(folder):
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def stopped_at(step, folder, monkeypatch):
    """Export, and interrupt it after so many changes to the disk. Return whether it got that far."""
    calls = itertools.count()

    def stopping(function):
        def call(*arguments, **keywords):
            result = function(*arguments, **keywords)
            if next(calls) == step:
                raise KeyboardInterrupt
            return result

        return call

    with monkeypatch.context() as patch:
        for name in STEPS:
            patch.setattr(os, name, stopping(getattr(os, name)))
        try:
            write(folder, NEW)
        except KeyboardInterrupt:
            return True
    return False


def test_an_interruption_leaves_whole_files_and_the_next_export_goes_on(tmp_path, monkeypatch):
    for step in itertools.count():
        folder = old_export(tmp_path / str(step))
        if not stopped_at(step, folder, monkeypatch):
            break
        found = files_in(folder)
        assert MINE.items() <= found.items() <= OLD.items() | NEW.items() | MINE.items()
        assert (NEW if found["car.xml"] == b"new" else OLD).keys() <= found.keys()
        write(folder, {"car.xml": b"next"})
        assert files_in(folder) == MINE | {"car.xml": b"next"}
    assert step > 8


@pytest.mark.parametrize("exists", [False, True])
def test_a_full_disk_changes_nothing(tmp_path, monkeypatch, exists):
    if exists:
        old_export(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    room = [None, None]

    def fsync(_):
        if not room:
            raise OSError(28, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(GabaritesError, match="No space left"):
        write(tmp_path / "car", NEW)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_exports_at_once_share_a_folder_and_move_nothing(tmp_path):
    folder = old_export(tmp_path)
    identities = folder.stat().st_ino, (folder / "notes/mine.txt").stat().st_ino

    def export_often(engine):
        for turn in range(20):
            write(folder, {"shared.png": b"same", f"{engine}-{turn}.txt": b"its own"}, engine)

    with ThreadPoolExecutor() as pool:
        list(pool.map(export_often, ["godot", "ros", "usd"]))
    assert files_in(folder).keys() == {*OLD, *MINE, "shared.png", "godot-19.txt", "ros-19.txt", "usd-19.txt"}
    assert (folder.stat().st_ino, (folder / "notes/mine.txt").stat().st_ino) == identities


def test_a_file_that_another_export_has_just_written_alike_is_no_obstacle(tmp_path, monkeypatch):
    folder = tmp_path / "car"

    def check_after_the_other_export(*arguments):
        monkeypatch.undo()
        write(folder, {"shared.png": b"same", "car.urdf": b"robot"}, "ros")
        check_writable(*arguments)

    monkeypatch.setattr(storing, "check_writable", check_after_the_other_export)
    write(folder, {"shared.png": b"same"})
    assert files_in(folder) == {"shared.png": b"same", "car.urdf": b"robot"}


def test_a_leftover_stays_if_it_was_edited_or_another_engine_uses_it(tmp_path):
    folder = old_export(tmp_path)
    write(folder, {"meshes/a.obj": b"old a", "car.urdf": b"robot"}, "ros")
    (folder / "meshes/gone.obj").write_bytes(b"edited")
    write(folder, {"car.xml": b"new"})
    assert files_in(folder).keys() == {*OLD, *MINE, "car.urdf"}


def test_a_folder_that_an_earlier_release_exported_is_brought_up_to_date(tmp_path):
    (tmp_path / "car").mkdir()
    (tmp_path / "car/car.xml").write_bytes(b"old")
    manifest = {"car.xml": [digest_of(b"../car.obj"), "mujoco", digest_of(b"old")]}
    (tmp_path / "car/.gabarites-export").write_text(json.dumps(manifest))
    write(tmp_path / "car", NEW)
    write(tmp_path / "car", OLD)
    assert files_in(tmp_path / "car") == OLD
