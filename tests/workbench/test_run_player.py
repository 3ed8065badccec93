"""The viewer's list of a run's encounters."""

from gabarites.runs.demo import demo_run
from gabarites.runs.encounters import NEAR, find_encounters
from gabarites.workbench.run_player import RunPlayer
from gabarites.workbench.selection import Selection


def test_sorting_the_encounters_keeps_to_the_one_that_is_shown():
    player = RunPlayer(demo_run(), NEAR, 0)
    player.take_encounters(find_encounters(player.run))
    player.go_to(0, Selection())
    shown = player.listed[0]
    player.toggle_order()
    assert (player.current, player.listed[player.current]) == (2, shown)
    assert (player.row_beside(-1), player.row_beside(1)) == (1, None)
