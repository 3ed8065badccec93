"""Materials and their images, whatever format they came from."""
