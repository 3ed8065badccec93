"""`gabarites render RUN`."""

import numpy as np
import pytest
from PIL import Image

from gabarites.cli.main import main

SMALL = ["--size", "160x90"]


def crossing(folder, east=0, north=0):
    rows = [f"{t},a,{east + 10 * t},{north},0,4,2\n{t},b,{east + 4},{north + 3},1,4,2" for t in (0, 0.5)]
    (folder / "run.csv").write_text("\n".join(["t,id,x,y,heading,length,width", *rows]))
    return str(folder / "run.csv")


def test_a_recording_lasts_as_long_as_the_run(tmp_path):
    assert main(["render", crossing(tmp_path), *SMALL, "-o", str(tmp_path / "run.gif")]) == 0
    with Image.open(tmp_path / "run.gif") as recording:
        assert recording.n_frames == 11


def test_a_run_on_a_map_is_drawn_as_one_at_the_origin(tmp_path):
    pictures = []
    for place in ((0, 0), (691_000, 5_334_000)):
        output = tmp_path / "run.png"
        assert (
            main(["render", crossing(tmp_path, *place), "--pair", "a", "b", *SMALL, "-o", str(output)]) == 0
        )
        pictures.append(np.asarray(Image.open(output), int))
    assert np.abs(pictures[0] - pictures[1]).mean() < 0.5


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["--at", "9"], "lasts from 0 to 0.5 s"), (["builtin:van.obj"], "a run opens alone")],
)
def test_a_wrong_flag_is_named(tmp_path, capsys, words, cause):
    assert main(["render", crossing(tmp_path), *words, "-o", str(tmp_path / "run.png")]) == 2
    assert cause in capsys.readouterr().err
