"""A fit in a process of its own, so that the map's worker stays free and a cancel takes effect at once."""

import logging
import multiprocessing
import os
import signal
import sys
from dataclasses import dataclass
from typing import Any

from rangescope.errors import RangescopeError
from rangescope.jobs.fit import FitJob
from rangescope.models.card import ModelInfo
from rangescope_app.worker.messages import Failure

_NICENESS = 5  # behind the window, and level with the map's worker
_PATIENCE_SECONDS = 0.3
_LOST = "The fit stopped, perhaps for lack of memory. Close other programs, or fit a smaller area."


@dataclass(frozen=True)
class FitStage:
    title: str
    share: float


# Text is a note on what was read. The model's description comes last, or else a failure does.
FitNews = FitStage | str | ModelInfo | Failure


class FitProcess:
    def __init__(self, job: FitJob) -> None:
        context = multiprocessing.get_context("spawn")
        self._news, outbox = context.Pipe(duplex=False)
        self._process = context.Process(target=_fit, args=(job, outbox), daemon=True)
        self._process.start()
        outbox.close()
        self._has_succeeded = False

    def news(self) -> list[FitNews]:
        """All that has come since it was last asked."""
        received: list[FitNews] = []
        try:
            while self._news.poll():
                received.append(self._news.recv())
                self._has_succeeded = isinstance(received[-1], ModelInfo)
                if isinstance(received[-1], ModelInfo | Failure):
                    break
        except (EOFError, OSError):
            received.append(Failure(_LOST))
        return received

    def stop(self) -> None:
        """One that has sent its model is left to end by itself, which takes torch half a second."""
        if not self._has_succeeded:
            self._process.terminate()
            self._process.join(_PATIENCE_SECONDS)
            self._process.kill()
            self._process.join()
        self._news.close()


def _fit(job: FitJob, outbox: Any) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the window decides when to stop
    # Leaving through an exception removes any half-written file.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    outcome = _outcome(job, outbox)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # while Python is leaving, an exception would only be printed
    outbox.send(outcome)


def _outcome(job: FitJob, outbox: Any) -> ModelInfo | Failure:
    try:
        return job.run(outbox.send, lambda title, share: outbox.send(FitStage(title, share))).info
    except RangescopeError as error:
        return Failure(str(error), options=error.options)
    except MemoryError:
        return Failure(_LOST)
    except Exception as error:
        logging.getLogger(__name__).exception("The fit failed.")
        return Failure(f"The fit failed through a fault in Rangescope: {error!r}. Please report it.")
