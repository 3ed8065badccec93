"""Binary glTF, for Blender, Unreal and Godot."""
