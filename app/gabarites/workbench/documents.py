"""From a scene file to a Scene, and back."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.options import LoadOptions
from gabarites.scene.scene import Scene
from gabarites.scene.scene_file import SceneFile, SubjectEntry, read_scene_file, with_names, write_scene_file
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import sources_of
from gabarites.workbench.library import Library

Entries = Mapping[SceneSubj, SubjectEntry]


def open_scene(path: Path, flags: LoadOptions, library: Library) -> tuple[Scene, Entries]:
    """Flags overrule what the file says about its models."""
    document = read_scene_file(path)
    scene, entries = Scene(document.table), {}
    load, box = cache(library.load), cache(Gabarites.from_box)
    for entry in document.subjects:
        try:
            shape = load(entry.model, flags.over(entry.options)) if entry.model else box(entry.box or ())
        except GabaritesError as error:
            raise GabaritesError(f"{path}: subject {entry.name!r}: {error}") from error
        how = {"rotation": entry.rotation, "static": entry.static, "name": entry.name, "paint": entry.paint}
        entries[scene.add(shape, entry.position, **how)] = entry  # type: ignore[arg-type]
    return scene, entries


def save_scene(path: Path, scene: Scene, entries: Entries, library: Library) -> None:
    """`entries` are those that the subjects were read from, which know their yaw as it was typed."""
    if path.suffix.lower() != ".toml" or path.name.lower().endswith(".gabarites.toml"):
        raise GabaritesError(f"cannot write {path}: a scene's name ends in .toml, but not in .gabarites.toml")
    seen: Counter[str] = Counter()
    written = []
    # Decoration, such as the railway's track, would come back solid: a scene file has no masks.
    for subject in (subject for subject in scene.subjects if subject.mask):
        model, paint = subject.model, subject.paint
        if model is None and not _is_plain_box(subject.gabarites_on_load):
            raise GabaritesError(
                f"a scene file holds models and boxes, but {subject.name!r} is bare capsules or pieces"
            )
        box = subject.gabarites_world.box
        seen[subject.name] += 1
        written.append(
            replace(
                entries.get(subject, SubjectEntry("")),
                name=subject.name if seen[subject.name] == 1 else "",
                model=model.path if model else None,
                box=None if model else tuple(box.size.tolist()),
                position=tuple((subject.position if model else box.center).tolist()),
                rotation=tuple(subject.rotation.tolist()),
                static=subject.static,
                options=library.options_for_scene(model) if model else LoadOptions(),
                paint=None if paint is None else tuple(paint.tolist()),
            )
        )
    write_scene_file(path, SceneFile(scene.table, with_names(written)))


def _is_plain_box(gabarites: Gabarites) -> bool:
    return len(gabarites.pieces) == len(gabarites.boxes) == 1 and np.array_equal(
        gabarites.box.axes, np.eye(3)
    )


def warnings_of(scene: Scene) -> list[str]:
    sources = sources_of(scene)
    return list(dict.fromkeys(text for source in sources for text in getattr(source, "warnings", ())))
