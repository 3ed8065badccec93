"""What the viewer holds and does, apart from drawing it: no GL, so it also runs with no display."""
