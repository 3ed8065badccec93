"""The widgets, fields and dialogs that the panels are built from."""
