"""Swept queries: the least gap and the first touch between shapes that move, with nothing skipped."""
