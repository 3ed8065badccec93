from gabarites.formats.folders import models_in, without_meshes_of_descriptions


def test_the_meshes_of_a_description_are_told_from_models_of_their_own(tmp_path):
    files = {
        "package/urdf/car.urdf": '<mesh filename="package://package/meshes/front_wheel.obj"/>',
        "package/meshes/front_wheel.obj": "",
        "package/meshes/wheel.obj": "",
        "other/front_wheel.obj": "",
        "game/scenes/van.tscn": 'path="res://van.glb" path="res://tree.glb" type="MeshInstance3D"',
        "game/van.glb": "",
        "game/tree.glb": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    left = without_meshes_of_descriptions(models_in([tmp_path]))
    parts = {"package/meshes/front_wheel.obj", "game/van.glb"}
    assert set(left) == {tmp_path / name for name in files.keys() - parts}
