"""Wheels that the shader turns, against the same wheels turned here and drawn as a plain mesh."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gabarites import ModelLoader, Scene
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.overlays.odometer import Odometer
from gabarites.overlays.picture import Picture, lone_batch
from gabarites.render.camera import Camera, Rect
from gabarites.render.offscreen import create_context, still_of
from gabarites.render.renderer import Renderer
from loading.vehicles import body_and_wheels


@pytest.fixture(scope="module")
def car():
    return ModelLoader().load_model_standard("builtin:pickup.obj")


def turned_by_hand(model, rolled, turning_radius):
    """Return the mesh with each front wheel square to the line from the centre of the turn."""
    body, wheels = body_and_wheels(model.mesh)
    jobs = list(body)
    for wheel, own in zip(model.wheels, wheels):
        x, _, z = wheel.center - (turning_radius, 0, model.wheels[-1].center[2])
        turn = Rotation.from_euler("xy", [rolled / wheel.radius, np.arctan(z / -x)])
        for job in own:
            vertices = turn.apply(job.vertices - wheel.center) + wheel.center
            jobs.append(replace(job, vertices=vertices, normals=turn.apply(job.normals)))
    return DrawnMesh(tuple(jobs))


def test_the_shader_steers_and_spins_wheels_about_their_hubs(car):
    batch = lone_batch(car)
    batches = (
        batch._replace(readings=np.array([[0.2, 1 / 6]])),
        batch._replace(mesh=turned_by_hand(car, 0.2, 6)),
        batch._replace(mesh=turned_by_hand(car, -0.2, 6)),
        batch,
    )
    camera = Camera(240, 10, rect=Rect(0, 0, 480, 300))
    camera.frame(np.vstack([job.vertices for job in car.draw_jobs]))
    context = create_context()
    renderer = Renderer(context)
    drawn, *others = (np.array(still_of(renderer, Picture([each]), camera), int) for each in batches)
    context.release()
    right, backwards, unmoved = ((np.abs(drawn - other).max(axis=2) > 30).sum() for other in others)
    assert right < 10
    assert min(backwards, unmoved) > 100


def test_the_odometer_reads_the_distance_and_the_curvature_of_a_circle(car):
    scene = Scene()
    parked = scene.add(car, (50, 0, 0))
    driven = scene.add(car)
    odometer = Odometer()
    for angle in np.linspace(0, 1, 50):
        driven.position = 8 * (1 - np.cos(angle)), 0, 8 * np.sin(angle)
        driven.yaw = np.degrees(angle)
        readings = odometer.read(scene)
    assert np.allclose(readings, [(0, 0), (8, 1 / 8)], atol=1e-3)

    scene.remove(parked)
    scene.add(car, (9, 0, 9))
    driven.position = (100, 0, 100)  # put there, not driven
    assert np.allclose(odometer.read(scene), [(8, 1 / 8), (0, 0)], atol=1e-3)


def test_a_driven_car_shows_its_steering_at_a_standstill(car):
    scene = Scene()
    scene.add(car, (9, 0, 0))
    scene.add(car).drive(speed=0, steering=20)
    wheelbase = car.wheels[0].center[2] - car.wheels[-1].center[2]
    assert np.allclose(Odometer().read(scene), [(0, 0), (0, np.tan(np.radians(20)) / wheelbase)])
