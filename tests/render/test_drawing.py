"""A program's own lines in pictures, and the pictures by which a notebook shows a scene and a model."""

import contextlib
import io

import numpy as np
import pytest
from PIL import Image

from gabarites import Gabarites, GabaritesError, ModelLoader, Scene, TheApp
from gabarites.overlays.pair import sketch_pair
from gabarites.overlays.sketch import Sketch
from gabarites.scene.scene import state_of
from gabarites.scene.verdicts import explain


def magenta(image):
    red, green, blue = np.asarray(image, int).T
    return np.argwhere((red > 200) & (green < 90) & (blue > 200))


def test_a_line_is_drawn_replaced_and_removed():
    with contextlib.closing(TheApp(Scene(ground=True), size=(200, 200))) as app:
        app.look_at(view="top")
        points = np.array([(0.0, 0, 0), (10, 0, 0), (10, 0, -10)])
        app.draw("path", points, color=(1, 0, 1))
        points[:] = 0  # the caller's array is its own again
        drawn = magenta(app.draw_frame(0))
        assert np.ptp(drawn, axis=0).min() > 100
        app.draw("path", plan=[(0, 0, 0), (10, 0, 1), (10, 10, 2)], color=(1, 0, 1))
        assert np.array_equal(magenta(app.draw_frame(0)), drawn)
        app.draw("path", plan=[(5, 5)], color=(1, 0, 1))
        assert 10 < len(magenta(app.draw_frame(0))) < 100
        app.draw("path", [])
        assert not len(magenta(app.draw_frame(0)))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("path", [(0, 0), (1, 1)]), r"shape \(N, 3\)"),
        (("path", [(0, 0, np.nan)]), "finite"),
        (("path", [(0, 0, 0)], (255, 0, 0)), "color must be from 0 to 1"),
        (("path",), "either points or plan"),
        (([(0, 0, 0)],), "name must be text"),
    ],
)
def test_a_bad_line_is_refused(arguments, cause):
    with pytest.raises(GabaritesError, match=cause):
        TheApp(Scene()).draw(*arguments)


def test_a_notebook_shows_a_scene_and_a_model_and_changes_neither():
    model = ModelLoader().load_model_standard("builtin:sedan.obj")
    scene = Scene(ground=True)
    scene.add(model, paint=(1, 0, 1)).velocity = 0, 0, 5
    pictures = [Image.open(io.BytesIO(each._repr_png_())) for each in (Scene(), scene, model)]
    empty, painted, alone = (np.asarray(each, int) for each in pictures)
    assert all((np.abs(each - empty).max(axis=2) > 40).mean() > 0.03 for each in (painted, alone))
    assert not scene.positions.any() and not state_of(scene).store.is_on_show


def test_a_point_is_called_clamped_only_where_a_ball_meets_a_box():
    scene = Scene()
    box, other = (scene.add(Gabarites.from_box((2, 1, 4)), (x, 0, 0)) for x in (0, 1.9))
    ball = scene.add(Gabarites.from_capsules([((0, 0, 0), (0, 0, 0), 1)]), (-3, 0, 0))
    for second, count in (other, 0), (ball, 1):
        sketch = Sketch()
        sketch_pair(sketch, explain(box, second))
        assert [label.text for label in sketch.labels].count("clamped point") == count
