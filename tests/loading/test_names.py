import trimesh

from gabarites import ModelLoader


def test_an_island_is_left_out_by_its_number():
    bounds = [(-1, 0, -2), (1, 1, 2)], [(1.1, 0.5, 0), (1.4, 0.7, 0.2)]
    mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=each) for each in bounds])
    model = ModelLoader(up="y", forward="z", units="m", exclude=["#1", "#7"]).load_model_standard(mesh)
    assert model.gabarites.box.size.tolist() == [2, 1, 4] and [job.fitted for job in model.draw_jobs] == [
        True,
        False,
    ]
    assert "only 2 islands" in model.warnings[0]
