"""The gaps, in metres, that the solver, the walls and continuous collision detection agree on."""

SKIN = 1.5e-3  # subjects are pushed to this clearance, so that rounding leaves no contact
CLEAR = 1e-7  # no rounding takes this clearance for a contact
# A planar subject backs away from a ceiling with at least this slope, by a skin measured on the level.
LEAST_SLOPE = 1e-3
# A wheel that is not driven may be pushed this deep into a slope. The vehicle still stands then.
WHEEL_SINK = 0.04
