"""From a scene file to a Scene, and back."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.files import Objection, Permit
from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.model import Model, making_of
from gabarites.loading.options import LoadOptions
from gabarites.loading.sidecar import inputs_of
from gabarites.scene.scene import Scene
from gabarites.scene.scene_file import SceneFile, SubjectEntry, read_scene_file, with_names, write_scene_file
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import models_of, sources_of
from gabarites.toml_comments import Comments
from gabarites.workbench.library import Library


@dataclass(frozen=True)
class Record:
    """What a scene file said, beyond its Scene: each subject's entry, its comments and its bytes."""

    entries: Mapping[SceneSubj, SubjectEntry] = field(default_factory=dict)
    comments: Comments = field(default_factory=dict)
    content: bytes | None = None


def open_scene(path: Path, flags: LoadOptions, library: Library) -> tuple[Scene, Record]:
    """Flags overrule what the file says about its models."""
    document = read_scene_file(path)
    scene, entries, box = Scene(document.table), {}, cache(Gabarites.from_box)
    models: dict[object, Model] = {}
    for entry in document.subjects:
        key = entry.model, entry.options, id(entry.settings)
        try:
            if entry.model and key not in models:
                models[key] = library.load(
                    entry.model, flags.over(entry.options), entry.settings, bool(entry.options.given())
                )
        except GabaritesError as error:
            raise GabaritesError(f"{path}: subject {entry.name!r}: {error}") from error
        how = {"rotation": entry.rotation, "static": entry.static, "name": entry.name, "paint": entry.paint}
        entries[scene.add(models.get(key) or box(entry.box or ()), entry.position, **how)] = entry  # type: ignore[arg-type]
    return scene, Record(entries, document.comments, document.content)


def save_scene(
    path: Path, scene: Scene, record: Record, library: Library, permit: Permit, objection: Objection
) -> Record:
    if path.suffix.lower() != ".toml" or path.name.lower().endswith(".gabarites.toml"):
        raise GabaritesError(f"cannot write {path}: a scene's name ends in .toml, but not in .gabarites.toml")
    seen: Counter[str] = Counter()
    written, for_scene = [], cache(library.for_scene)
    # Decoration, such as the railway's track, would come back solid: a scene file has no masks.
    for subject in (subject for subject in scene.subjects if subject.mask):
        model, paint = subject.model, subject.paint
        if model is None and not _is_plain_box(subject.gabarites_on_load):
            raise GabaritesError(
                f"a scene file holds models and boxes, but {subject.name!r} is bare capsules or pieces"
            )
        if model and not making_of(model).source.files:
            raise GabaritesError(
                f"a scene file names its models' files, but {subject.name!r} came from memory"
            )
        box = subject.gabarites_world.box
        seen[subject.name] += 1
        options, settings = for_scene(model) if model else (LoadOptions(), None)
        written.append(
            replace(
                record.entries.get(subject, SubjectEntry("")),
                name=subject.name if seen[subject.name] == 1 else "",
                model=model.path if model else None,
                box=None if model else tuple(box.size.tolist()),
                position=tuple((subject.position if model else box.center).tolist()),
                rotation=tuple(subject.rotation.tolist()),
                static=subject.static,
                options=options,
                settings=settings,
                paint=None if paint is None else tuple(paint.tolist()),
            )
        )
    document = SceneFile(scene.table, with_names(written), record.comments)
    return replace(
        record,
        content=write_scene_file(path, document, permit.sparing(inputs_of(models_of(scene))), objection),
    )


def _is_plain_box(gabarites: Gabarites) -> bool:
    return len(gabarites.pieces) == len(gabarites.boxes) == 1 and np.array_equal(
        gabarites.box.axes, np.eye(3)
    )


def warnings_of(scene: Scene) -> list[str]:
    sources = sources_of(scene)
    return list(dict.fromkeys(text for source in sources for text in getattr(source, "warnings", ())))
