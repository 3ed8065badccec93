"""What the user has asked of the models' fits, until it is done."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gabarites.loading.model import Model
from gabarites.loading.model_loader import keeps_edits, revised
from gabarites.loading.options import LoadOptions
from gabarites.loading.tolerance import within_tolerance
from gabarites.workbench.stage import Stage
from gabarites.workbench.tasks import Task

Change = Callable[[LoadOptions], LoadOptions]


class Goal(NamedTuple):
    """A change of a model's options. A `tolerance` in metres asks for the fewest pieces that meet it."""

    change: Change
    keep_edits: bool = True
    tolerance: float | None = None

    def after(self, earlier: "Goal | None") -> "Goal":
        """Return the goal that makes an earlier one's change, and then this one's."""
        if earlier is None:
            return self
        keep_edits = earlier.keep_edits and self.keep_edits
        return Goal(lambda options: self.change(earlier.change(options)), keep_edits, self.tolerance)

    def loses_edits(self, model: Model) -> bool:
        """Return whether it would replace pieces that were edited by hand."""
        options = self.change(model.options)
        return model.is_edited and not (self.keep_edits and keeps_edits(model, options))

    def reach(self, model: Model) -> Model:
        """Return the model fitted again. This is slow, so call it in a task."""
        options = self.change(model.options)
        if self.tolerance is not None:
            fewest, _ = within_tolerance(replace(model, options=options), 100 * self.tolerance)
            options = fewest.options
        return revised(model, options, self.keep_edits)


@dataclass(eq=False)
class FitRequest:
    """The goals for a stage's models. They go by rows, since an earlier task may yet replace the models."""

    stage: Stage
    goals: dict[int, Goal]
    may_lose_edits: set[int] = field(default_factory=set)  # the rows for which the user has agreed to that
    task: Task | None = None
    done: int = 0  # the number of models that have been fitted
    is_over: bool = False  # since it is finished, has failed, or was cancelled
