import subprocess
import sys

SLOW_TO_IMPORT = (
    "torch",
    "rasterio",
    "shapely",
    "pandas",
    "rangescope_app.window.dialogs.export.dialog",
    "rangescope_app.window.dialogs.fit.dialog",
    "rangescope_app.window.dialogs.models",
)


def test_the_window_is_imported_without_what_only_later_work_needs():
    script = "import sys, rangescope_app.cli.view, rangescope_app.window.main_window; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "rangescope_app.window.main_window" in imported
    assert not set(SLOW_TO_IMPORT) & set(imported)
