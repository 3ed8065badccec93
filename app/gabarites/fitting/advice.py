"""Whether a collider is poor enough to say so."""

from gabarites.fitting.error import ContactError

_POOR, _TIMES_THE_HULL = 0.025, 2  # of a length
_NEGLIGIBLE = 0.005


def fault_of(own: ContactError, box: ContactError, hull: ContactError, length: float) -> str | None:
    if own.mean > max(1.05 * box.mean, _NEGLIGIBLE * length):
        return f"It is worse than a plain box: {100 * own.mean:.0f} cm against {100 * box.mean:.0f}."
    if own.mean > max(_POOR * length, _TIMES_THE_HULL * hull.mean):
        return f"It is far worse than one hull: {100 * own.mean:.0f} cm against {100 * hull.mean:.0f}."
    return None
