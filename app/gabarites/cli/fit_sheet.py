"""`gabarites fit --sheet`: every model in its pieces, labelled with its error, worst first."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from gabarites.cli.fit_measure import Measured
from gabarites.files import Permit, check_writable
from gabarites.geometry.gabarites import balls_of
from gabarites.loading.model import Model, fit_in_words
from gabarites.overlays.model import sketch_pieces
from gabarites.overlays.picture import Picture, lone_batch
from gabarites.render.camera import Camera, Rect
from gabarites.render.image_files import image_format, save_images, unless_a_picture
from gabarites.render.offscreen import Offscreen, still_of

_TILE = 480, 360
_CAPTION_BAND = 56  # pixels at the top of a tile
_WIDEST = 8192  # tiles shrink to keep a sheet of very many models within this
_LONGEST_NAME = 64
_GUTTER_COLOUR = 18, 20, 26


class Sheet:
    """Keeps a picture of each model, not the model. A wrong suffix or no OpenGL fails before any fit."""

    def __init__(self, path: Path, models: Sequence[Path], permit: Permit) -> None:
        image_format(path)
        check_writable(path, permit.sparing(models), unless_a_picture)
        self._path, self._permit, self._inputs = path, permit, set(models)
        shrink = min(1, _WIDEST / (_TILE[0] * _columns(len(models))))
        self._tile_size = int(_TILE[0] * shrink), int(_TILE[1] * shrink)
        self._tiles: list[tuple[float, Image.Image]] = []
        self._offscreen = Offscreen()

    def add(self, name: str, measured: Measured) -> None:
        model = measured.model
        self._inputs.update(model._info.files)
        own, box, hull = (100 * error.mean for error in (measured.own, measured.box, measured.hull))
        captions = [
            name if len(name) <= _LONGEST_NAME else "..." + name[-_LONGEST_NAME:],
            f"{fit_in_words(model)}: mean error {own:.1f} cm (box {box:.1f}, hull {hull:.1f})",
        ]
        picture = Picture([lone_batch(model)], captions=captions)
        sketch_pieces(picture.sketch, model.gabarites)
        tile = still_of(self._offscreen, picture, _camera_on(model))
        self._tiles.append((own, tile.resize(self._tile_size, Image.Resampling.LANCZOS)))

    def save(self) -> None:
        (width, height), columns = np.add(self._tile_size, 2).tolist(), _columns(len(self._tiles))
        size = columns * width - 2, math.ceil(len(self._tiles) / columns) * height - 2
        sheet = Image.new("RGB", size, _GUTTER_COLOUR)
        for place, (_, tile) in enumerate(sorted(self._tiles, key=lambda each: -each[0])):
            sheet.paste(tile, (place % columns * width, place // columns * height))
        save_images(self._path, [sheet], self._permit.sparing(self._inputs))

    def close(self) -> None:
        self._offscreen.close()


def _columns(tiles: int) -> int:
    return math.ceil(math.sqrt(tiles))


def _camera_on(model: Model) -> Camera:
    """From the front quarter, with the mesh and its pieces in view below the captions."""
    camera = Camera(yaw=235, pitch=20, rect=Rect(0, _CAPTION_BAND, _TILE[0], _TILE[1] - _CAPTION_BAND))
    centres, radii = balls_of(model.gabarites.pieces)
    rims = centres[:, None] + radii[:, None, None] * np.vstack([camera.axes, -camera.axes])
    camera.frame(np.vstack([rims.reshape(-1, 3), *(job.vertices for job in model.draw_jobs)]), margin=1.1)
    # The same view in the whole tile, which leaves the band free above the model.
    pixel = camera.distance * camera.pixel_slope
    camera.rect = Rect(0, 0, *_TILE)
    camera.distance = pixel / camera.pixel_slope
    camera.target = camera.target + camera.axes[1] * pixel * _CAPTION_BAND / 2
    return camera
