"""Draw icon.png: a range, in the map's own colours, on a globe."""

import numpy as np
from PIL import Image, ImageDraw

from rangescope.layers.colours import plain_scale
from rangescope_resources import FOLDER

SIDE, FINER = 512, 4

if __name__ == "__main__":
    side = SIDE * FINER
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j] / 0.92
    # A breeding range, and a wintering one that it flows into.
    values = np.exp(-((x + 0.22) ** 2 / 0.3 + (y + 0.3) ** 2 / 0.13)) + 0.62 * np.exp(
        -((x - 0.3) ** 2 + (y - 0.38) ** 2) / 0.11
    )
    picture = Image.fromarray(plain_scale("plasma", 0, 1).pixels((np.floor(values * 7) / 6)[None]))
    lines = Image.new("RGBA", picture.size)
    draw, middle, radius = ImageDraw.Draw(lines), side / 2, side * 0.46
    for share in (0.42, 0.8):
        box = middle - radius * share, middle - radius, middle + radius * share, middle + radius
        draw.ellipse(box, outline=(255, 255, 255, 90), width=side // 110)
    for share in (-0.5, 0, 0.5):
        draw.line((0, middle + radius * share, side, middle + radius * share), (255, 255, 255, 90), side // 110)
    picture.alpha_composite(lines)
    picture.putalpha(Image.fromarray(np.hypot(x, y) <= 1).convert("L"))
    picture.reduce(FINER).save(FOLDER / "icon.png", optimize=True)
