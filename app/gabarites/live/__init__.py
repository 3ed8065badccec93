"""Watching a program live: what each sync sends, the pipe that carries it, and the program's end of that."""
