"""Moves rigs: a subject with all the links and trailers that hang from it by joints."""
