"""How far apart two shapes are, and no more: with no depth, normal or point, which cost the most to find."""

from gabarites.collision.narrow_phase.capsules import gaps_to, posed_four
from gabarites.collision.narrow_phase.contact import relative_pose
from gabarites.collision.narrow_phase.meshes import approach_to, mesh_is_second
from gabarites.collision.narrow_phase.polytopes import cores_gap
from gabarites.collision.tables import RADIUS, Pose, Shapes, has_solids, is_mesh, piece_rows
from gabarites.geometry.vectors import greater, lesser
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, lane


@kernel(KernelGroup.BATCHES)
def gap_within(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, within: float) -> float:
    """0 if they touch, and `within` if they are no nearer than that."""
    if is_mesh(shapes, first) | is_mesh(shapes, second):
        mesh, frame, other, pose = (
            (second, b, first, a) if mesh_is_second(shapes, first, second) else (first, a, second, b)
        )
        return greater(
            approach_to(shapes, mesh, other, relative_pose(frame, pose), within, False).clearance, 0.0
        )
    (a_start, a_end), (b_start, b_end) = piece_rows(shapes, first), piece_rows(shapes, second)
    pieces, pose, least = shapes.pieces, relative_pose(a, b), within
    any_solids = has_solids(shapes, first) | has_solids(shapes, second)
    for base in range(b_start, b_end, LANES):
        four = posed_four(shapes, base, b_end, pose)
        for one in range(a_start, a_end):
            bounds = gaps_to(shapes, one, four)
            for other in range(base, min(base + LANES, b_end)):
                gap, radii = lane(bounds, other - base), pieces[one, RADIUS] + pieces[other, RADIUS]
                if any_solids and gap < least:
                    gap = cores_gap(shapes, one, other, pose, least + radii, False)[0] - radii
                least = lesser(gap, least)
                if least <= 0.0:
                    return 0.0
    return least
