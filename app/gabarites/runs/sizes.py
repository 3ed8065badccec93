"""The sizes that agents are assumed to have where a run logs none."""

import re

from gabarites.runs.recording import Size

CAR = Size(4.5, 1.8, 1.5)
# SUMO's defaults for its vehicle classes, which are fair guesses for any other run too.
CLASS_SIZES = {
    "passenger": Size(5.0, 1.8, 1.5),
    "pedestrian": Size(0.215, 0.478, 1.719),
    "wheelchair": Size(1.2, 0.72, 1.2),
    "bicycle": Size(1.6, 0.65, 1.7),
    "scooter": Size(1.2, 0.5, 1.7),
    "moped": Size(2.1, 0.78, 1.7),
    "motorcycle": Size(2.2, 0.9, 1.5),
    "delivery": Size(6.5, 2.16, 2.86),
    "emergency": Size(6.5, 2.16, 2.86),
    "truck": Size(7.1, 2.4, 2.4),
    "trailer": Size(16.5, 2.55, 4.0),
    "bus": Size(12.0, 2.5, 3.4),
    "coach": Size(14.0, 2.6, 4.0),
    "tram": Size(22.0, 2.4, 3.2),
    "rail_urban": Size(109.5, 3.0, 3.6),
    "subway": Size(109.5, 3.0, 3.6),
    "rail": Size(135.0, 2.84, 3.75),
    "rail_electric": Size(200.0, 2.95, 3.89),
    "rail_fast": Size(200.0, 2.95, 3.89),
    "ship": Size(17.0, 4.0, 4.0),
    "container": Size(6.096, 2.438, 2.591),
    "cable_car": Size(2.4, 1.5, 2.2),
    "aircraft": Size(72.7, 79.8, 1.5),
    "drone": Size(0.5, 0.5, 1.5),
}
_OTHER_WORDS = {
    "person": "pedestrian",
    "bike": "bicycle",
    "cyclist": "bicycle",
    "lorry": "truck",
    "van": "delivery",
}


def usual_size(type_name: str) -> Size:
    """Return the size of the first kind of agent that a type's name mentions, or else that of a car."""
    words = [type_name, *re.findall("[a-z]+", type_name.lower())]
    classes = [_OTHER_WORDS.get(word, word) for word in words]
    return next((CLASS_SIZES[each] for each in classes if each in CLASS_SIZES), CAR)
