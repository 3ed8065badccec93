"""The viewer's list of a run's encounters."""

from gabarites.runs.encounters import find_encounters
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Request


def test_sorting_the_encounters_keeps_to_the_one_that_is_shown():
    bench = Workbench(Notices())
    bench.open(Request(demo="replay"))
    player = bench.stage.mover
    player.take_encounters(find_encounters(player.run))
    player.go_to(0)
    shown = player.listed[0]
    player.toggle_order()
    assert (player.current, player.listed[player.current]) == (2, shown)
    assert (player.row_beside(-1), player.row_beside(1)) == (1, None)
