"""Runs other projects' decoders, in a child process."""
