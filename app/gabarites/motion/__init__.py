"""Moves subjects: through a step of time, apart from each other, along walls and over floors."""
