"""Steps through the gallery. A model that is not in use is read, and takes the place of one on the table."""

from gabarites.loading.model import Model
from gabarites.workbench.actions import arranging
from gabarites.workbench.bench import Workbench
from gabarites.workbench.dropping import number_namesakes
from gabarites.workbench.opening import ON_THE_TABLE
from gabarites.workbench.state.gallery import Entry


def step_to(bench: Workbench, by: int) -> None:
    """Inspect the model that is this many entries on. It counts from one that is still being read, if any."""
    entries = bench.entries
    if not entries:
        return
    here = bench.gallery.awaited or next((entry for entry in entries if entry.model is bench.model), None)
    index = entries.index(here) + by if here in entries else 0
    show(bench, entries[index % len(entries)])


def show(bench: Workbench, entry: Entry) -> None:
    """Inspect an entry's model, after reading it in a task if it is not in use."""
    gallery = bench.gallery
    stage = bench.stage
    if entry.model:
        gallery.awaited = None
        bench.inspect(entry.model)
        return
    gallery.awaited = entry

    def load() -> Model | None:
        return gallery.read(entry, bench.library) if gallery.awaited is entry else None

    def finish(model: Model | None) -> None:
        if model and gallery.awaited is entry and bench.stage is stage:
            _bring_in(bench, model)
            gallery.awaited = None
            bench.inspect(model)

    bench.tasks.submit(f"Loading {entry.path.name}", load, finish)


def _bring_in(bench: Workbench, model: Model) -> None:
    """Put a model on the table. On a full one it replaces the oldest that has no edits or arrangement."""
    stage = bench.stage
    is_arranged = arranging.is_arranged(bench) or stage.mover.simulates
    spare = next((car for car in stage.cars if not (is_arranged or bench.library.is_unsaved(car))), None)
    if len(stage.cars) < ON_THE_TABLE or spare is None:
        stage.cars.append(model)
        bench.scene.add(model, name=model.name)
    else:
        for subject in bench.scene.subjects:
            if subject.model is spare:
                subject.name = model.name
                subject.paint = None
        bench.swap_model(spare, model)
        stage.cars.sort(key=lambda car: car is model)  # so that it is the last to give way
    number_namesakes(bench.scene.subjects)
    bench.playback.disturb()
