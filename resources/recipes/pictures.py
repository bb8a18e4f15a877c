"""Draw the README's pictures and animation from the real window."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image, ImageQt

from rangescope.geo.viewport import Camera
from rangescope.weeks import ALL_WEEKS
from rangescope_app.worker.process import WorkerProcess

if TYPE_CHECKING:
    from rangescope_app.window.main_window import MainWindow

OUT = Path(__file__).resolve().parents[2] / "docs/pictures"


def show(window: "MainWindow", **view: object) -> None:
    """Returns once the default view, with these changes, is drawn in full."""
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from rangescope_app.window.state import ViewState

    window.session.store.replace(ViewState().but(**view))
    QApplication.processEvents()
    while not window.finished_drawing:
        QApplication.processEvents()
        QTest.qSleep(1)
    if problem := window.banner.problem or window.session.main.problem:
        raise SystemExit(problem)


def draw_window(window: "MainWindow") -> None:
    americas = Camera(lat=27, lon=-88, zoom=75, meridian=-88)
    show(window, species="Setophaga cerulea", week=17, camera=americas, place=(38.3, -82.6))
    window.grab().save(str(OUT / "window.png"))


def draw_mountain_bird(window: "MainWindow") -> None:
    costa_rica = Camera(lat=9.7, lon=-83.95, zoom=109, meridian=-83.95)
    monteverde = 10.33, -84.79
    show(window, species="Pharomachrus mocinno", week=12, camera=costa_rica, place=monteverde, tab="habitat")
    window.grab().save(str(OUT / "quetzal.png"))


def draw_migration(window: "MainWindow") -> None:
    window.resize(1100, 620)
    window.sidebar.hide()
    window.session.set_playing(True)
    frames = []
    for week in ALL_WEEKS:
        show(window, week=week, theme="dark")
        top = window.maps.mapTo(window, window.maps.rect().topLeft()).y()
        picture = window.grab().copy(0, top, window.width(), window.height() - top - window.status.height())
        frames.append(ImageQt.fromqpixmap(picture).convert("RGB"))
    # One palette, from a winter and a summer week, keeps the colours from flickering.
    sample = Image.new("RGB", (frames[0].width, 2 * frames[0].height))
    sample.paste(frames[2])
    sample.paste(frames[24], (0, frames[0].height))
    palette = sample.quantize(128)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    frames[0].save(OUT / "barn-swallow.gif", save_all=True, append_images=frames[1:], duration=120, loop=0)


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from rangescope_app.window.main_window import MainWindow
    from rangescope_app.window.storage import WindowSettings

    OUT.mkdir(exist_ok=True)
    app = QApplication([])
    with WorkerProcess() as worker:
        window = MainWindow(worker, WindowSettings(), None)
        window.resize(1400, 840)
        window.show()
        draw_window(window)
        draw_mountain_bird(window)
        draw_migration(window)
        window.close()
        app.processEvents()


if __name__ == "__main__":
    main()
