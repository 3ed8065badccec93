"""The most that a run may hold."""

FILE_BYTES = 4_000_000_000
SAMPLES = 20_000_000  # one pose of one agent each
AGENTS = 200_000
LARGEST_COORDINATE = 1e9  # metres: a float still holds a micrometre here
LARGEST_TIME = 1e11  # seconds: room for a clock that counts from 1970
LARGEST_SIZE = 1000  # metres
ENCOUNTERS = 1_000_000
