"""The XML formats of robotics: MJCF, SDF and URDF."""
