"""A colour scale in Qt's terms."""

from PySide6.QtGui import QImage

from rangescope.arrays import Floats
from rangescope.layers.colours import ColourScale


def coloured(scale: ColourScale, values: Floats) -> QImage:
    pixels = scale.pixels(values)
    rows, columns, _ = pixels.shape
    picture = QImage(pixels.data, columns, rows, QImage.Format.Format_RGBA8888)
    return picture.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
