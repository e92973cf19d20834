"""Scanning many sources, one on each core."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

from stillwatch.errors import StillwatchError
from stillwatch.system.urls import is_url
from stillwatch_host.scanning.job import Options, load_detector, scan_source
from stillwatch_host.scanning.outcomes import Finding, Outcome
from stillwatch_host.scanning.progress import counting
from stillwatch_host.scanning.sources import Source

_worker_options: Options


def scan_sources(sources: list[Source], options: Options, on_finding: Callable[[Finding], object]) -> Iterator[Outcome]:
    """Findings and outcomes come in the order of the sources."""
    workers = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1, len(sources))
    # Streams and pipes may never end, so their findings cannot wait for an outcome.
    if workers == 1 or any(is_url(source.address) or source.address == "/dev/stdin" for source in sources):
        yield from (scan_source(source, options, on_finding) for source in sources)
        return
    load_detector(options.settings)  # before the fork, so that it is loaded once
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (replace(options, alone=False),))
    try:
        for outcome in counting(pool.map(_scan, sources), len(sources), "Scanning"):
            for finding in outcome.findings:
                on_finding(finding)
            yield outcome
    except BrokenProcessPool:
        raise StillwatchError("a worker was killed, perhaps for lack of memory; the rest were not scanned") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(options: Options) -> None:
    global _worker_options
    _worker_options = options


def _scan(source: Source) -> Outcome:
    return scan_source(source, _worker_options)
