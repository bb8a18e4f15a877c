"""What the training commands share."""

import datetime as dt
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rangescope.errors import InputError
from rangescope.files import check_writable
from rangescope_app.cli import options

if TYPE_CHECKING:
    from torch import Tensor

    from rangescope.training.loop import TrainingProgress


def checkpoint_for(out: Path, resume: bool, overwrite: bool) -> Path:
    checkpoint = check_writable(out, overwrite=overwrite).with_suffix(".checkpoint")
    if checkpoint.exists() and not (resume or overwrite):
        raise InputError(f"{checkpoint} holds an unfinished run. Go on with --resume, or start anew with --overwrite.")
    return checkpoint


def announced_resnet(source: str) -> "dict[str, Tensor] | None":
    from rangescope.downloads.files import RESNET_NOTICE, resnet_weights

    if source == "download":
        options.say(f"Using {RESNET_NOTICE}.")
    return resnet_weights(source)


@contextmanager
def reporter() -> "Iterator[Callable[[TrainingProgress], None]]":
    """A bar in a terminal, and a line after each validation, so that a log shows the time left too."""
    first: list[tuple[int, float]] = []
    with options.progress_bar() as bar:
        task = bar.add_task("Training")

        def report(now: "TrainingProgress") -> None:
            bar.update(task, completed=now.step, total=now.steps, description=f"Loss {now.loss:.5f}")
            if not first:
                first.append((now.step, time.monotonic()))
            elif now.validated:
                pace = (time.monotonic() - first[0][1]) / (now.step - first[0][0])
                left = dt.timedelta(seconds=round(pace * (now.steps - now.step)))
                held_out = "" if now.validation_loss is None else f", held-out species loss {now.validation_loss:.5f}"
                bar.console.out(f"Step {now.step:,} of {now.steps:,}: loss {now.loss:.5f}{held_out}, {left} left")

        yield report
