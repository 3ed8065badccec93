"""The side panel of each mode, and the sections that they share."""
