"""Write the built-in models and run beside this script, or into the folder given as the argument."""

import argparse
from pathlib import Path

from bodyshop.cars.bus import bus
from bodyshop.cars.hatchback import hatchback
from bodyshop.cars.pickup import pickup
from bodyshop.cars.sedan import sedan
from bodyshop.cars.sports import sports
from bodyshop.cars.van import van
from bodyshop.demo.block import block
from bodyshop.demo.car_park import car_park, two_storey_car_park
from bodyshop.demo.loading_dock import loading_dock
from bodyshop.demo.locomotive import locomotive
from bodyshop.demo.lorry import lorry_description, semi_trailer, tractor
from bodyshop.demo.railway import track
from bodyshop.demo.replay import replay_table
from bodyshop.demo.tank import shell, tank
from bodyshop.demo.tank_wagon import tank_wagon
from bodyshop.wavefront import write

DESIGNS = {
    ".": (sedan, hatchback, sports, pickup, van, bus),
    "demo": (
        tank,
        shell,
        locomotive,
        tank_wagon,
        track,
        car_park,
        two_storey_car_park,
        block,
        tractor,
        semi_trailer,
        loading_dock,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent)
    root = parser.parse_args().folder
    for folder, designs in DESIGNS.items():
        for design in designs:
            write(design(), root / folder / f"{design.__name__}.obj")
    (root / "demo/replay.csv").write_text(replay_table(), newline="\n")
    (root / "demo/lorry.urdf").write_text(lorry_description(), newline="\n")


if __name__ == "__main__":
    main()
