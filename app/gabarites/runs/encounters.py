"""Finds the encounters of a run, and judges them against the meshes where there are any."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from gabarites.collision.tables import OUTER_REACH
from gabarites.errors import GabaritesError
from gabarites.kernels.registry import prepare
from gabarites.kernels.types import Floats, Ints, Mask
from gabarites.runs import limits
from gabarites.runs.opening import RunInfo
from gabarites.runs.recording import Progress, unwatched
from gabarites.runs.replay import Replay
from gabarites.runs.search.spans import (
    END,
    FIRST,
    GAP,
    SECOND,
    SPAN_COLUMNS,
    START,
    TIME,
    RunTables,
    closing_speeds,
    find_spans,
    least_gap_between,
    meeting_points,
    overlaps_at_samples,
)
from gabarites.runs.search.windows import Window, close_pairs, windows_of
from gabarites.scene.forms import form_for
from gabarites.scene.kernel_groups import groups_for_sweeping
from gabarites.scene.storage.shape_tables import shapes_of
from gabarites.scene.verdicts import verdict_of

NEAR = 0.5  # metres
_SWEEP_TOLERANCE = 0.001  # metres: a sweep may count this much more as within reach
_MERGE_AFTER = 100_000  # new spans: they are merged now and then, so that a long run's memory stays small
# Seconds after a first touch, to try in turn for a moment at which the hit can be seen.
_DELAYS = (0.02, 0.01, 0.005, 0.002, 0.001, 0.0002, 0.05, 0.1, 0.2, 0.5)


@dataclass(frozen=True, slots=True)
class Encounter:
    """A span of time in which two agents are near each other. The last three fields need a model."""

    a: str
    b: str
    start: float
    end: float
    gap: float  # the least, in metres; 0 in a collision
    time: float  # of the least gap, or of the first touch
    closing_speed: float  # metres a second: at the first touch, or else at `start`
    point: tuple[float, float, float]  # where they touch or are nearest at `time`, on the log's own axes
    sampled: bool  # whether they overlap at a logged time, and not only between two
    mesh_gap: float | None = None  # the least between the meshes
    mesh_time: float | None = None
    verdict: str | None = None  # "true hit", "phantom hit", "missed hit" or "clear"


def find_encounters(
    run: RunInfo, near: float = NEAR, progress: Progress = unwatched, among: list[int] | None = None
) -> list[Encounter]:
    """Return the encounters, worst first: collisions by their closing speed, and then the others by gap.

    `among` limits the search to these agents. Two static agents have no encounter, nor two that are ignored.
    Meshes that meet always have one, however far they stick out of their colliders.
    """
    tables = _tables_of(run, exact=False)
    owners = run.owners
    searched = np.arange(len(owners)) if among is None else np.flatnonzero(np.isin(owners, among))
    reaches = tables.shapes.rows[tables.shape, OUTER_REACH] + near / 2 + _SWEEP_TOLERANCE
    is_static = np.array([agent.is_static for agent in run.agents])[owners]
    has_mesh = np.array([agent_shape.has_mesh for agent_shape in run.agent_shapes])[owners]
    if has_mesh.any():
        meshes = _tables_of(run, exact=True)
        reaches = np.maximum(reaches, meshes.shapes.rows[meshes.shape, OUTER_REACH] + _SWEEP_TOLERANCE)
    found = []
    unmerged = 0
    for window in windows_of(run.tracks, searched):
        pairs = close_pairs(run.tracks, window, reaches, limits.ENCOUNTERS)
        if pairs is None:
            raise _too_many(run, window)
        pairs = pairs[~is_static[pairs].all(axis=1) & ~run.ignored.among(owners[pairs])]
        order = np.diff(owners[pairs], axis=1)
        pairs = np.where(order < 0, pairs[:, ::-1], pairs)[order[:, 0] != 0]  # no agent meets itself
        spans = _spans_in(tables, pairs, window, near)
        if has_mesh[pairs].any():
            spans = np.vstack([spans, _spans_of_meshes(run, pairs[has_mesh[pairs].any(axis=1)], window)])
        found.append(spans)
        unmerged += len(found[-1])
        if unmerged > max(_MERGE_AFTER, len(found[0])):
            found = [_merged(np.concatenate(found), owners)]
            unmerged = 0
            if len(found[0]) > limits.ENCOUNTERS:
                raise _too_many(run, window)
        progress(window.done)
    return _encounters(run, _merged(np.concatenate(found), owners))


def closest_encounter(run: RunInfo, a: str, b: str, near: float = NEAR) -> Encounter:
    """Return the worst encounter of two agents or, if they have none, their closest moment as one."""
    if a == b:
        raise GabaritesError(f"a pair needs two different agents, not {a!r} twice")
    firsts = run.agents_called(a)
    seconds = run.agents_called(b)
    if run.ignored.among(np.array([[firsts[0], seconds[0]]])).all():
        raise GabaritesError(f"{a!r} and {b!r} never meet, since --ignore matches them")
    found = find_encounters(run, near, among=firsts + seconds)
    if found:
        return replace(found[0], a=a, b=b)
    tables = _tables_of(run, exact=False)
    starts, ends = run.lifetimes
    together = [(i, j) for i in firsts for j in seconds if starts[j] <= ends[i] and starts[i] <= ends[j]]
    pairs = [pair for agents in together for pair in _tracks_between(run, *agents)]
    (gap, time), i, j = min(
        ((least_gap_between(tables, i, j, run.start, run.end), i, j) for i, j in pairs),
        default=((math.inf, 0.0), 0, 0),
    )
    if gap == math.inf:
        raise GabaritesError(f"{run.path}: {a!r} and {b!r} are never there together, or one is only floor")
    return _encounters(run, np.array([[i, j, time, time, gap, time]]))[0]


def place_in_words(run: RunInfo, encounter: Encounter) -> str:
    """Return where an encounter is and, if no sample shows its hit, that it lies between two."""
    # To a centimetre, which in degrees of longitude takes more decimals.
    decimals = np.round(2 - np.log10(np.linalg.norm(run.to_log[:3, :3], axis=1))).astype(int).tolist()
    figures = (f"{value:z.{count}f}" for value, count in zip(encounter.point, decimals))
    place = f"at ({', '.join(figures)})"
    return f"{place}, between samples" if encounter.gap <= 0 and not encounter.sampled else place


def moment_to_show(run: RunInfo, encounter: Encounter) -> float:
    """Return a time at which a still of the pair shows what the encounter says of them.

    At the first touch nothing overlaps yet, and the meshes of a true hit may meet later than the colliders.
    """
    meshes_touch = encounter.mesh_gap == 0
    if encounter.gap > 0 and not meshes_touch:
        return encounter.time
    times = [encounter.time + delay for delay in _DELAYS]
    if encounter.mesh_time is not None:
        times[:0] = [encounter.mesh_time + delay for delay in (_DELAYS if meshes_touch else [0])]
    replay = Replay(run, among=run.agents_called(encounter.a) + run.agents_called(encounter.b))
    for time in times:
        replay.seek(min(time, encounter.end))
        first, second = replay.pair(encounter.a, encounter.b)
        collides = replay.scene.closest(first, second).clearance <= 0
        if collides != (encounter.gap <= 0):
            continue
        if not meshes_touch or replay.scene.closest(first, second, exact=True).clearance <= 0:
            return replay.time
    return encounter.time


def _tables_of(run: RunInfo, exact: bool) -> RunTables:
    """Return the run's agents as the kernels see them: by their colliders, or by their meshes."""
    by_form = run.tables
    form = form_for(exact)
    if form not in by_form:
        rows = {source: row for row, source in enumerate(dict.fromkeys(run.bodies))}
        shape = np.array([rows[body] for body in run.bodies], np.int64)
        by_form[form] = RunTables(run.tracks, shapes_of(list(rows), form), shape)
        prepare(*groups_for_sweeping(by_form[form].shapes))
    return by_form[form]


def _tracks_between(run: RunInfo, a: int, b: int) -> list[tuple[int, int]]:
    """Return each pair of a track of one agent and a track of another."""
    if len(run.owners) == len(run.agents):
        return [(a, b)]
    return list(itertools.product(run.tracks_of(a), run.tracks_of(b)))


def _too_many(run: RunInfo, window: Window) -> GabaritesError:
    return GabaritesError(
        f"{run.path}: by {window.end:.12g} s it is over the limit of {limits.ENCOUNTERS:,} encounters;"
        " check that positions are in metres, or give a smaller --near"
    )


def _spans_in(tables: RunTables, pairs: Ints, window: Window, near: float) -> Floats:
    """Return the spans in which these pairs are near each other in a window. It retries with more room."""
    room = len(pairs) + 1
    while True:
        spans = np.empty((room, SPAN_COLUMNS))
        count = find_spans(tables, pairs, window.start, window.end, near, spans)
        if count >= 0:
            return spans[:count].copy()
        room *= 4


def _spans_of_meshes(run: RunInfo, pairs: Ints, window: Window) -> Floats:
    """Return the spans in which these pairs' meshes touch in a window, with the gaps of their colliders."""
    spans = _spans_in(_tables_of(run, exact=True), pairs, window, 0.0)
    colliders = _tables_of(run, exact=False)
    for span in spans:
        a, b = span[[FIRST, SECOND]].astype(int).tolist()
        span[[GAP, TIME]] = least_gap_between(colliders, a, b, span[START], span[END])
    return spans


def _merged(spans: Floats, owners: Ints) -> Floats:
    """Join the spans of two agents that overlap or follow with no break. Each keeps its closest tracks."""
    agents = owners[spans[:, [FIRST, SECOND]].astype(np.int64)]
    order = np.lexsort((spans[:, END], spans[:, START], agents[:, 1], agents[:, 0]))
    spans, agents = spans[order], agents[order]
    begins = np.ones(len(spans), bool)
    is_same_pair = (agents[1:] == agents[:-1]).all(axis=1)
    # A span may lie within an earlier one, so each takes the latest end of its pair so far.
    while (is_within := is_same_pair & (spans[1:, END] < spans[:-1, END])).any():
        spans[1:, END][is_within] = spans[:-1, END][is_within]
    begins[1:] = ~is_same_pair | (spans[1:, START] > spans[:-1, END])
    firsts = np.flatnonzero(begins)
    joined = spans[np.lexsort((spans[:, TIME], spans[:, GAP], begins.cumsum()))[firsts]]
    joined[:, START] = spans[firsts, START]
    joined[:, END] = spans[np.roll(begins, -1), END]
    return joined


def _are_sampled(run: RunInfo, tables: RunTables, spans: Floats) -> Mask:
    """Return for each span whether any tracks of its two agents overlap at a logged time."""
    rows = np.arange(len(spans))
    of_tracks = spans
    if len(run.owners) > len(run.agents):
        agents = run.owners[spans[:, [FIRST, SECOND]].astype(np.int64)].tolist()
        pairs = [_tracks_between(run, a, b) for a, b in agents]
        rows = rows.repeat([len(each) for each in pairs])
        of_tracks = spans[rows]
        of_tracks[:, [FIRST, SECOND]] = np.reshape(list(itertools.chain(*pairs)), (-1, 2))
    overlaps = np.empty(len(rows), bool)
    overlaps_at_samples(tables, run.is_logged, of_tracks, overlaps)
    return np.bincount(rows[overlaps], minlength=len(spans)) > 0


def _encounters(run: RunInfo, spans: Floats) -> list[Encounter]:
    """Return an encounter for each span, worst first."""
    pairs = spans[:, [FIRST, SECOND]].astype(np.int64, order="C")
    speeds = np.empty(len(spans))
    times = np.where(spans[:, GAP] > 0, spans[:, START], spans[:, TIME])
    tables = _tables_of(run, exact=False)
    closing_speeds(tables, pairs, times, speeds)
    points = np.empty((len(spans), 3))
    meeting_points(tables, pairs, spans[:, TIME].copy(), points)
    points = points @ run.to_log[:3, :3].T + run.to_log[:3, 3] + 0.0  # never -0.0
    order = np.lexsort((spans[:, TIME], -speeds, spans[:, GAP]))
    has_mesh = [agent_shape.has_mesh for agent_shape in run.agent_shapes]
    found = []
    # Flat columns make no list for each row, which would set off the garbage collector.
    columns = *run.owners[pairs].T, *spans[:, START:].T, speeds, *points.T, _are_sampled(run, tables, spans)
    rows = zip(*(column[order].tolist() for column in columns))
    for a, b, start, end, gap, time, speed, x, y, z, sampled in rows:
        names = run.agents[a].id, run.agents[b].id
        encounter = Encounter(*names, start, end, gap, time, speed, (x, y, z), sampled)
        if has_mesh[a] or has_mesh[b]:
            meshes = _tables_of(run, exact=True)
            between = _tracks_between(run, a, b)
            mesh_gap, mesh_time = min(least_gap_between(meshes, i, j, start, end) for i, j in between)
            verdict = verdict_of(gap <= 0, mesh_gap <= 0)
            encounter = replace(encounter, mesh_gap=mesh_gap, mesh_time=mesh_time, verdict=verdict)
        found.append(encounter)
    return sorted(found, key=lambda each: each.gap > 0 and each.mesh_gap != 0)  # missed hits before misses
