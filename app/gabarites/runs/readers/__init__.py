"""The readers of recorded runs, which all give a `Recording`."""
