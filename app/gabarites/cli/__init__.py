"""The command line: it takes arguments, and prints text or JSON."""
