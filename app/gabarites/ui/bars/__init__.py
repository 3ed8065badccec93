"""What surrounds and overlies the view: the menu bar, the time bar, notices and the axes."""
