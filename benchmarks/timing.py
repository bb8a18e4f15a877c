"""Timing some work, and measuring a command's memory."""

import os
import subprocess
import time
from tempfile import TemporaryFile

import psutil

from benchmarks import tables

_REST = 0.05  # for another runtime's threads to stop spinning


def processor_seconds():
    """Of this process and its finished children. On a busy machine it varies far less than the time that passes."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def seconds(work, clock=time.perf_counter):
    time.sleep(_REST)
    start = clock()
    work()
    return clock() - start


def run_command(*arguments, clock=time.perf_counter):
    """Its seconds, and its highest resident bytes."""
    start = clock()
    with TemporaryFile("w+") as messages:
        process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=messages)
        handle = psutil.Process(process.pid)
        peak = 0
        while process.poll() is None:
            peak = max(peak, handle.memory_info().rss)
            time.sleep(0.01)
        messages.seek(0)
        assert process.returncode == 0, f"{arguments}\n{messages.read()}"
    return clock() - start, peak


def heading(*columns):
    print(f"\n{tables.heading(*columns)}", flush=True)


def row(*cells):
    print(tables.line(*cells), flush=True)


def gigabytes(size):
    return f"{size / 1e9:.2f} GB"
