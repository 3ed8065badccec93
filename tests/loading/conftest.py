import pytest
from scipy.spatial.transform import Rotation

from gabarites import ModelLoader
from loading.vehicles import CAR, write_obj


@pytest.fixture
def load(tmp_path):
    """Give a function that writes parts to an OBJ file and loads it with the quickest fit."""

    def load(parts, move=lambda vertices: vertices, **options):
        path = write_obj(tmp_path / "model.obj", parts, move)
        return ModelLoader(**{"fit": "classic"} | options).load_model_standard(path)

    return load


@pytest.fixture
def car(tmp_path):
    """Give the path of a car that is yawed, far from its origin and in centimetres."""
    turn = Rotation.from_euler("y", 20, degrees=True).as_matrix()
    return write_obj(tmp_path / "car.obj", CAR, lambda vertices: vertices @ turn.T * 100 + 700)
