"""`gabarites check RUN`: the encounters of a recorded run."""

import argparse
import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gabarites.cli.output import progress_bar, say, say_json, warn
from gabarites.loading.options import LoadOptions
from gabarites.runs.encounters import (
    NEAR,
    Encounter,
    closest_encounter,
    find_encounters,
    moment_to_show,
    place_in_words,
)
from gabarites.runs.flags import RunFlags
from gabarites.runs.opening import RunInfo, open_run
from gabarites.runs.replay import Replay
from gabarites.scene.verdicts import Explanation, distance_text, explain
from gabarites.wording import counted, plural

_MOST_LISTED = 50  # for a person; --json has them all


def opened(path: Path, loading: LoadOptions, arguments: argparse.Namespace) -> RunInfo:
    """Open a run as the flags say, and print its warnings."""
    options = RunFlags.among(arguments).options(loading, arguments.scenery)
    with progress_bar("reading") as progress:
        run = open_run(path, options, progress)
    warn(run.warnings)
    return run


def list_encounters(run: RunInfo, arguments: argparse.Namespace) -> bool:
    """Print a run's encounters, and return whether any is a collision."""
    near = _near(arguments)
    with progress_bar("checking") as progress:
        found = find_encounters(run, near, progress)
    collisions = sum(collides(each, arguments.exact) for each in found)
    if arguments.json:
        say_json({"file": str(run.path), "warnings": run.warnings, "encounters": list(map(fields_of, found))})
        return collisions > 0
    agents = len({agent.id for agent in run.agents})
    misses = len(found) - collisions
    say(
        f"{run.path}: {_counted(collisions, 'collision')} and {_counted(misses, 'near miss')}"
        f" within {distance_text(near)}, among {_counted(agents, 'agent')} in {run.end - run.start:.1f} s"
    )
    _print_rows(run, found[:_MOST_LISTED])
    if len(found) > _MOST_LISTED:
        say(f"  and {len(found) - _MOST_LISTED:,} more; --json lists them all")
    return collisions > 0


def encounter_of_pair(run: RunInfo, arguments: argparse.Namespace) -> tuple[Encounter, float]:
    """Return the worst encounter of the two agents that `--pair` names, and the time to explain it at."""
    a, b = arguments.pair
    encounter = closest_encounter(run, a, b, _near(arguments))
    return encounter, moment_to_show(run, encounter)


def explained(replay: Replay, encounter: Encounter, time: float) -> Explanation:
    """Pose a replay at a time within an encounter, and explain its pair."""
    replay.seek(time)
    return explain(*replay.pair(encounter.a, encounter.b))


def collides(encounter: Encounter, exact: bool) -> bool:
    """Return whether an encounter is a collision. With `exact` that goes by the meshes, if it has any."""
    return (encounter.mesh_gap if exact and encounter.mesh_gap is not None else encounter.gap) <= 0


def fields_of(encounter: Encounter) -> dict[str, Any]:
    """Return an encounter for JSON, without the fields that it has no model for."""
    values = {field.name: getattr(encounter, field.name) for field in dataclasses.fields(encounter)}
    return {name: None if value == math.inf else value for name, value in values.items() if value is not None}


def _near(arguments: argparse.Namespace) -> float:
    return NEAR if arguments.near is None else arguments.near


def _counted(count: int, noun: str) -> str:
    return counted(count, noun) if count else f"no {plural(noun)}"


def _print_rows(run: RunInfo, found: Sequence[Encounter]) -> None:
    times = [f"{each.time:.2f} s" for each in found]
    width = max(map(len, times), default=0)
    for time, each in zip(times, found):
        what = "collide" if each.gap <= 0 else f"come within {distance_text(each.gap)}"
        if each.gap <= 0 and each.closing_speed:
            what += f" at {each.closing_speed:.1f} m/s"
        if each.mesh_gap == 0:
            what += f": a {each.verdict}"
        elif each.mesh_gap is not None and each.mesh_gap < math.inf:
            verdict = ": a phantom hit," if each.gap <= 0 else ","
            what += f"{verdict} with the meshes {distance_text(each.mesh_gap)} apart"
        say(f"  {time:>{width}}  {each.a} and {each.b} {what}; {place_in_words(run, each)}")
