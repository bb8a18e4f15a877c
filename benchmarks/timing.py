"""Timing rivals in turn, and measuring memory."""

import multiprocessing
import subprocess
import time
from statistics import median

import psutil
import torch

ROUNDS = 4
_REST = 0.1  # for another runtime's threads to stop spinning


def seconds(work, rest=_REST):
    time.sleep(rest)
    start = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def interleaved(*works, rounds=ROUNDS, pick=median):
    """The median seconds of each, after one run that loads and compiles what it needs."""
    for work in works:
        work()
    times = {work: [] for work in works}
    for turn in range(rounds):
        # Each goes first in turn, since the one that follows inherits memory that is already mapped.
        for work in works[:: -1 if turn % 2 else 1]:
            times[work].append(seconds(work))
    return [pick(times[work]) for work in works]


def watched(process, is_running):
    """The highest resident bytes of a process, sampled until it ends."""
    peak = 0
    handle = psutil.Process(process.pid)
    while is_running():
        try:
            peak = max(peak, handle.memory_info().rss)
        except psutil.NoSuchProcess:
            break
        time.sleep(0.01)
    return peak


def peak_memory(function, *arguments):
    """Of a fresh process that does only this, imports included."""
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    peak = watched(process, process.is_alive)
    process.join()
    assert process.exitcode == 0
    return peak


def run_command(*arguments):
    """Its seconds and its peak memory."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = watched(process, lambda: process.poll() is None)
    assert process.wait() == 0, arguments
    return time.perf_counter() - start, peak


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def gigabytes(size):
    return f"{size / 1e9:.2f} GB"
