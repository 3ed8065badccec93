"""The lengths, in metres, that the solver and continuous collision detection agree on."""

# Subjects are pushed to this clearance, so that rounding leaves no contact.
SKIN = 1.5e-3
