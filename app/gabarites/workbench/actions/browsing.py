"""Steps through the gallery. A model that is not in use is read, and takes the place of one on the table."""

from gabarites.loading.model import Model
from gabarites.workbench.bench import Workbench
from gabarites.workbench.dropping import number_namesakes
from gabarites.workbench.opening import ON_THE_TABLE
from gabarites.workbench.state.gallery import Entry


def step_to(bench: Workbench, by: int) -> None:
    """From the model that is on its way, if one is, so that quick presses add up."""
    entries = bench.entries
    here = bench.gallery.awaited or next((entry for entry in entries if entry.model is bench.model), None)
    if entries:
        show(bench, entries[(entries.index(here) + by if here in entries else 0) % len(entries)])


def show(bench: Workbench, entry: Entry) -> None:
    bench.gallery.awaited, stage = None if entry.model else entry, bench.stage
    if entry.model:
        bench.inspect(entry.model)
        return

    def load() -> Model | None:
        return (
            bench.library.load(entry.path, stage.request.options) if bench.gallery.awaited is entry else None
        )

    def seat(model: Model | None) -> None:
        if model and bench.gallery.awaited is entry and bench.stage is stage:
            _bring_in(bench, model)
            bench.gallery.awaited = None
            bench.inspect(model)

    bench.tasks.submit(f"Loading {entry.path.name}", load, seat)


def _bring_in(bench: Workbench, model: Model) -> None:
    """Edits and arrangements are never lost to it."""
    stage, is_arranged = bench.stage, bench.saving.layout_is_unsaved or bench.stage.path or bench.stage.demo
    spare = [car for car in stage.cars if not (is_arranged or bench.library.is_unsaved(car))]
    if len(stage.cars) < ON_THE_TABLE or not spare:
        stage.cars.append(model)
        bench.scene.add(model, name=model.name)
    else:
        for subject in bench.scene.subjects:
            if subject.model is spare[0]:
                subject.name, subject.paint = model.name, None
        bench.swap_model(spare[0], model)
        stage.cars.sort(key=lambda car: car is model)  # so that it is the last to give way
    number_namesakes(bench.scene.subjects)
    bench.playback.disturb()
