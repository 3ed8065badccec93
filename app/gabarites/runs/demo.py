"""The run that `--demo replay` plays."""

from gabarites.assets import MODELS
from gabarites.loading.model_loader import ModelLoader
from gabarites.runs.opening import RunInfo, RunOptions, open_run

_VEHICLES = ("sedan", "hatchback", "sports", "pickup", "van", "bus")  # the types that its table names


def demo_run() -> RunInfo:
    """Open our own short run, with a model for each agent so that each encounter gets a verdict."""
    loader = ModelLoader(fit="classic")  # the logged boxes are the colliders, so the cheapest fit will do
    models = {name: loader.load_model_standard(f"builtin:{name}.obj") for name in _VEHICLES}
    return open_run(MODELS / "demo/replay.csv", RunOptions(models=models))
