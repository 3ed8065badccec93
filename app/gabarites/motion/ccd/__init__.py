"""Continuous collision detection (CCD): moves subjects through a step without missing an impact."""
