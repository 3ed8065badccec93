"""What a person can do with the workbench. The window's commands call these functions."""
