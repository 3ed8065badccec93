"""Edits of the links that a model's settings give it. Each can be undone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gabarites.errors import GabaritesError
from gabarites.loading.joint_proposals import proposed_links
from gabarites.loading.link_options import StoredLink, checked_links
from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions
from gabarites.workbench.actions.refitting import revise
from gabarites.workbench.bench import Workbench
from gabarites.workbench.state.part_finder import Target


def stored_link(model: Model, row: int) -> StoredLink | None:
    """Return the link of the joint in this row as the settings give it, or None if it is a description's."""
    links = model.options.links or ()
    first = len(model.joints) - len(links)
    return links[row - first] if row >= first else None


def make_move(bench: Workbench, model: Model, targets: Sequence[Target]) -> None:
    """Give these parts a link of their own, with the joint that suits their shape and place."""
    patterns = [target.part for target in targets if target.part is not None]
    patterns += [f"#{number}" for target in targets for number in target.islands]
    links = checked_links([*(model.options.links or ()), *proposed_links(model, patterns)])
    revise(bench, [model], partial(replace, links=links))


def change(bench: Workbench, model: Model, old: StoredLink, new: StoredLink | None) -> None:
    """Put a link in the place of another. With None, its parts and its children go back to its parent."""
    if new is not None:
        (new,) = checked_links([new])
        taken = {*(link.name for link in model.links), *(joint.name for joint in model.joints)}
        for name in {new.name, new.joint} & (taken - {old.name, old.joint}):
            raise GabaritesError(f"{model.name} has a link or a joint called {name!r} already")
    revise(bench, [model], partial(_with_change, old, new))


def _with_change(old: StoredLink, new: StoredLink | None, options: LoadOptions) -> LoadOptions:
    parent = new.name if new else old.parent
    links = [new if link.name == old.name else link for link in options.links or ()]
    kept = tuple(link._replace(parent=parent) if link.parent == old.name else link for link in links if link)
    values = dict(options.joint or ())
    value = values.pop(old.joint or old.name, None)
    if value is not None and new and new.kind == old.kind:
        values[new.joint or new.name] = value
    return replace(options, links=kept or None, joint=tuple(sorted(values.items())) or None)
