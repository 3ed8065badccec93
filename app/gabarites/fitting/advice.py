"""Says when a collider is poor enough to warn of."""

from gabarites.fitting.error import ContactError

# A collider is poor if its mean error is this many times a baseline's...
_TIMES_THE_BOX = 1.05
_TIMES_THE_HULL = 2
# ...and also over this share of the model's length, below which nobody would notice.
_NOTICEABLE_BESIDE_THE_BOX = 0.005
_NOTICEABLE_BESIDE_THE_HULL = 0.025


def fault_of(own: ContactError, box: ContactError, hull: ContactError, length: float) -> str | None:
    """Return a sentence that says why a collider is poor beside the model's box or hull, or else None."""
    if own.mean > max(_TIMES_THE_BOX * box.mean, _NOTICEABLE_BESIDE_THE_BOX * length):
        return f"It is worse than a plain box: {100 * own.mean:.0f} cm against {100 * box.mean:.0f}."
    if own.mean > max(_TIMES_THE_HULL * hull.mean, _NOTICEABLE_BESIDE_THE_HULL * length):
        return f"It is far worse than one hull: {100 * own.mean:.0f} cm against {100 * hull.mean:.0f}."
    return None
