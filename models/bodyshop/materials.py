"""The finishes that the models share. Colours are sRGB."""

from dataclasses import dataclass

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Material:
    name: str
    colour: Colour
    specular: float = 0.05
    shininess: float = 10
    glow: Colour = (0, 0, 0)
    opacity: float = 1
    roughness: float = 0.75
    metallic: float = 0
    coat: float = 0


GLASS = Material(
    "glass", (0.09, 0.14, 0.18), specular=0.9, shininess=200, opacity=0.72, roughness=0.04, coat=0.6
)
BLACK = Material("black", (0.11, 0.11, 0.12), specular=0.12, shininess=20, roughness=0.55)
GREY = Material("grey", (0.27, 0.27, 0.29))
METAL = Material("metal", (0.76, 0.78, 0.81), specular=0.7, shininess=60, roughness=0.28, metallic=0.9)
WHITE = Material("white", (0.93, 0.93, 0.9), specular=0.3, shininess=60, roughness=0.35)
HEAD_LAMP = Material(
    "head_lamp", (0.76, 0.83, 0.9), specular=0.9, shininess=150, roughness=0.1, glow=(0.55, 0.56, 0.54)
)
TAIL_LAMP = Material(
    "tail_lamp", (0.62, 0.03, 0.04), specular=0.8, shininess=150, roughness=0.1, glow=(0.45, 0.02, 0.02)
)
AMBER_LAMP = Material(
    "amber_lamp", (0.95, 0.6, 0.1), specular=0.8, shininess=150, roughness=0.1, glow=(0.6, 0.35, 0.03)
)
BRASS = Material("brass", (0.85, 0.66, 0.27), specular=0.8, shininess=60, roughness=0.3, metallic=0.9)
RED = Material("red", (0.72, 0.13, 0.1), specular=0.3, shininess=60, roughness=0.35)
WOOD = Material("wood", (0.4, 0.29, 0.2))

# Stands for the body colour, which each model chooses for itself when it is written.
PAINT = Material("paint", (1, 1, 1), specular=0.6, shininess=90, roughness=0.38, metallic=0.15, coat=1)
