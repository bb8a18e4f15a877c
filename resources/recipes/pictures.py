"""Draw the README's picture and animation from the real window."""

import os
from pathlib import Path

from PIL import Image, ImageQt

from rangescope.geo.viewport import Camera
from rangescope.weeks import ALL_WEEKS
from rangescope_app.worker.process import WorkerProcess

OUT = Path(__file__).resolve().parents[2] / "docs/pictures"


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from rangescope_app.window.main_window import MainWindow
    from rangescope_app.window.state import ViewState
    from rangescope_app.window.storage import WindowSettings

    OUT.mkdir(exist_ok=True)
    app = QApplication([])
    with WorkerProcess() as worker:
        window = MainWindow(worker, WindowSettings(), None)

        def finished(view: ViewState) -> None:
            window.session.store.replace(view)
            while not window.finished_drawing:
                app.processEvents()
                QTest.qSleep(1)

        window.resize(1400, 840)
        window.show()
        americas = Camera(lat=27, lon=-88, zoom=75, meridian=-88)
        finished(ViewState(species="Setophaga cerulea", week=17, camera=americas, place=(38.3, -82.6)))
        window.grab().save(str(OUT / "window.png"))

        window.resize(1100, 620)
        window.sidebar.hide()
        window.session.set_playing(True)
        frames = []
        for week in ALL_WEEKS:
            finished(ViewState(week=week, theme="dark"))
            top = window.maps.mapTo(window, window.maps.rect().topLeft()).y()
            picture = window.grab().copy(0, top, window.width(), window.height() - top - window.status.height())
            frames.append(ImageQt.fromqpixmap(picture).convert("RGB"))
        sample = Image.new("RGB", (frames[0].width, 2 * frames[0].height))
        sample.paste(frames[2])
        sample.paste(frames[24], (0, frames[0].height))
        palette = sample.quantize(128)
        frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
        frames[0].save(OUT / "barn-swallow.gif", save_all=True, append_images=frames[1:], duration=120, loop=0)
        window.close()


if __name__ == "__main__":
    main()
