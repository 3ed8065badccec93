"""The conclusions that an audit gives in words."""

from dataclasses import replace

import pytest

from gabarites import ModelLoader
from gabarites.scene.audit import audit_of
from loading.vehicles import box, write_obj

BODY = box((-0.9, 0, -2), (0.9, 1, 2))
LOADER = ModelLoader(fit="own", up="y", forward="z", units="m")


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    """A collider that is half a metre too long at the rear, and leaves out a lamp at the top front left."""
    parts = {
        "body": BODY,
        "lamp": box((0.7, 1, 1.7), (0.8, 1.2, 1.8)),
        "UBX_body": box((-0.9, 0, -2.5), (0.9, 1, 2)),
    }
    return audit_of(LOADER.load_model_standard(write_obj(tmp_path_factory.mktemp("car") / "car.obj", parts)))


def test_it_says_where_the_mesh_sticks_out(audit):
    assert audit.stick_out_sentence.endswith("at the top front left, in the part 'lamp'.")
    behind = audit.faults._replace(stick_out_point=audit.faults.stick_out_point * (-1, 0, -1))
    assert "at the bottom rear right" in replace(audit, faults=behind).stick_out_sentence


def test_it_says_which_collider_is_truer(audit):
    assert audit.own.mean > 2 * audit.recommended.mean
    assert "The recommended fit is truer" in audit.verdict
    assert "beats the recommended fit" in replace(audit, own=audit.recommended, recommended=audit.own).verdict
    assert "about as true" in replace(audit, recommended=audit.own).verdict
