# Runs each scene of the project for a few frames, and prints the bounds of what collides and what is drawn.
extends SceneTree


func _initialize() -> void:
	var report := {}
	for file in DirAccess.get_files_at("res://"):
		if file.ends_with(".tscn"):
			var scene: Node = load("res://" + file).instantiate()
			root.add_child(scene)
			for frame in 4:
				await physics_frame
			report[file] = {"shapes": [], "meshes": []}
			gather(scene, report[file])
			scene.free()
	print("REPORT ", JSON.stringify(report))
	quit()


func gather(node: Node, found: Dictionary) -> void:
	if node is PhysicsBody3D and PhysicsServer3D.body_get_space(node.get_rid()).is_valid():
		for id in node.get_shape_owners():
			if not node.is_shape_owner_disabled(id) and node.shape_owner_get_shape_count(id):
				var placed: Transform3D = node.global_transform * node.shape_owner_get_transform(id)
				found.shapes.append(ends(placed * node.shape_owner_get_shape(id, 0).get_debug_mesh().get_aabb()))
	if node is CSGShape3D and node.is_root_shape() and node.use_collision:
		found.shapes.append(ends(node.global_transform * node.get_aabb()))
	var has_mesh: bool = node is MeshInstance3D or (node is CSGShape3D and node.is_root_shape())
	if has_mesh and node.is_visible_in_tree():
		found.meshes.append(ends(node.global_transform * node.get_aabb()))
	for child in node.get_children():
		gather(child, found)


func ends(box: AABB) -> Array:
	return [[box.position.x, box.position.y, box.position.z], [box.end.x, box.end.y, box.end.z]]
