"""The arrays and tables in which a scene keeps its subjects and their shapes."""
