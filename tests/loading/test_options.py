import pytest

from gabarites import GabaritesError, ModelLoader
from gabarites.loading.options import LoadOptions


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fit": "tight"}, "enclose, snug, classic"),
        ({"fit": "classic", "capsules": 2}, "one capsule"),
        ({"capsules": 1.5}, "whole number"),
        ({"up": "z", "forward": "-z"}, "different axes"),
        ({"length": float("nan")}, "metres"),
        ({"exclude": [1]}, "part names"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(GabaritesError, match=cause):
        ModelLoader(**options)


def test_explicit_options_win_even_over_those_that_contradict_them():
    saved = LoadOptions("snug", 8, "y", "z", None, 4.0, ("a",))
    assert LoadOptions("classic", up="z", units="cm").over(saved) == LoadOptions(
        "classic", up="z", units="cm", exclude=("a",)
    )
