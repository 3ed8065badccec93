"""The parts of the workbench's state, each with a class of its own."""
