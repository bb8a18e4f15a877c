"""The worker's scheduler. Jobs run in small steps, the most urgent first, and the newest request on a channel wins."""

import ctypes
import os
import platform
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

from rangescope.errors import RangescopeError
from rangescope_app.worker.messages import Done, Envelope, Failure, Request, Urgency

_TRIM_SECONDS = 1


class _Superseded(Exception):
    """Raised inside a job that nobody waits for any more."""


class _Job(NamedTuple):
    urgency: Urgency
    steps: Iterator[None]


def _keep_returning_memory() -> None:
    """glibc holds on to what is freed between lasting blocks, which here comes to hundreds of megabytes."""
    trim = ctypes.CDLL(None).malloc_trim
    while True:
        time.sleep(_TRIM_SECONDS)
        trim(0)


class Server:
    def __init__(self, inbox: Any, outbox: Any, device: str) -> None:
        self._inbox, self._outbox, self._device = inbox, outbox, device
        self._arrivals: SimpleQueue[Envelope] = SimpleQueue()
        self._tickets: dict[str, int] = {}  # the newest on each channel
        self._jobs: dict[str, _Job] = {}
        self._writers: set[threading.Event] = set()  # each is set when its job ends
        self._sending = threading.Lock()

    def serve(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the window decides when to stop
        threading.Thread(target=self._listen, daemon=True).start()
        if platform.libc_ver()[0] == "glibc":
            threading.Thread(target=_keep_returning_memory, daemon=True).start()
        from rangescope_app.worker.handlers import Handlers

        handle = Handlers(self._device).handle
        while True:
            while not self._jobs or not self._arrivals.empty():
                self._accept(self._arrivals.get(), handle)
            # Among equals the first is taken, and goes to the back.
            channel = min(self._jobs, key=lambda name: self._jobs[name].urgency)
            job = self._jobs.pop(channel)
            with suppress(StopIteration):
                next(job.steps)
                self._jobs[channel] = job

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                envelope = self._inbox.recv()
                self._tickets[envelope.channel] = envelope.ticket
                self._arrivals.put(envelope)
        self._tickets.clear()
        for ended in list(self._writers):
            ended.wait()
        os._exit(0)

    def _accept(self, envelope: Envelope, handle: Callable[..., Iterator[object]]) -> None:
        self._jobs.pop(envelope.channel, None)
        request = envelope.content
        if not isinstance(request, Request):
            return
        steps = self._steps(envelope, handle)
        if request.urgency == Urgency.OWN_THREAD:
            threading.Thread(target=list, args=(steps,), daemon=True).start()
        else:
            self._jobs[envelope.channel] = _Job(request.urgency, steps)

    def _steps(self, envelope: Envelope, handle: Callable[..., Iterator[object]]) -> Iterator[None]:
        def reply(content: object) -> None:
            if self._tickets.get(envelope.channel) != envelope.ticket:
                raise _Superseded
            with self._sending, suppress(BrokenPipeError):
                self._outbox.send(envelope._replace(content=content))

        ending: Done | Failure = Done()
        ended = threading.Event()
        if getattr(envelope.content, "writes", False):
            self._writers.add(ended)
        try:
            for content in handle(envelope.content, reply):
                if content is not None:
                    reply(content)
                yield
        except _Superseded:
            return
        except RangescopeError as error:
            ending = Failure(str(error))
        except Exception as error:  # noqa: BLE001 - whatever went wrong must reach the user, and the worker must go on
            ending = Failure(f"Something went wrong inside Rangescope: {error!r}", traceback.format_exc())
        finally:
            ended.set()
            self._writers.discard(ended)
        with suppress(_Superseded):
            reply(ending)
