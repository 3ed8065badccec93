"""The cars, one design a file."""
