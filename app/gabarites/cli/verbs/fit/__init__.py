"""`gabarites fit`: fits gabarites, measures their error, and exports them."""

from gabarites.cli.verbs.fit.command import run

__all__ = ["run"]
