"""The worker's main loop, which joins the scheduler to the window's pipes."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rangescope_app.worker.memory import keep_returning_memory, making_lasting_objects
from rangescope_app.worker.messages import Envelope, Request
from rangescope_app.worker.scheduler import Reply, Scheduler

_PICKLE_PROTOCOL = 5  # it copies an array once, where that of `send` copies it twice


def serve(inbox: Any, outbox: Any, device: str) -> None:
    """Answer requests until the window closes its end of `inbox`."""
    sending = threading.Lock()

    def send(envelope: Envelope) -> None:
        with sending, suppress(BrokenPipeError):
            outbox.send_bytes(pickle.dumps(envelope, _PICKLE_PROTOCOL))

    def handle(request: Request, reply: Reply) -> Iterator[object]:
        return handlers.handle(request, reply)

    sys.setswitchinterval(0.001)  # a thread that comes back from torch or zlib then soon has its turn
    keep_returning_memory()
    scheduler = Scheduler(handle, send)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the window decides when to stop
    threading.Thread(target=_listen, args=(inbox, scheduler), daemon=True).start()

    # This imports torch, which takes a second. The window may send or quit meanwhile, so listening comes first.
    with making_lasting_objects():
        from rangescope_app.worker.handlers import Handlers

    handlers = Handlers(device)
    while True:
        scheduler.step()


def _listen(inbox: Any, scheduler: Scheduler) -> None:
    with suppress(EOFError, OSError):
        while True:
            scheduler.submit(inbox.recv())
    scheduler.cancel_all()
    os._exit(0)
