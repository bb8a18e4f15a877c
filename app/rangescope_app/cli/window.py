"""Opening the window. This imports nothing heavy, so that its worker can start at once."""

from pathlib import Path
from typing import Any

from rangescope_app.worker.process import WorkerProcess


def open_window(
    device: str = "auto",
    saved_view: Path | None = None,
    changes: dict[str, Any] | None = None,
    screenshot: Path | None = None,
    overwrite: bool = False,
) -> None:
    # Started before Qt is imported, so that torch loads on another core meanwhile.
    with WorkerProcess(device) as worker:
        from rangescope_app.window.launch import run

        run(worker, saved_view, changes or {}, screenshot, overwrite)
