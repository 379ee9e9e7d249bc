"""Spread a task's evaluation over threads. The outcomes never depend on how the work is divided."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Self

import numpy as np

from genomes import InputError, Lineup
from worlds import Cases, Outcomes, Task

MAX_WORKERS = 1024
_SMALLEST_SHARE_SECONDS = 0.0003  # waking a thread for less is a loss
_EVEN_SHARE_SECONDS = 0.02  # long jobs are cut finer, so that no worker waits for a slow share
_MOST_SHARES_EACH = 8


def available_workers() -> int:
    """The CPUs that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Evaluator:
    """Use it in a `with` block, which ends its threads."""

    def __init__(self, task: Task, workers: int | None = None) -> None:
        self.task = task
        self.workers = available_workers() if workers is None else workers
        if not isinstance(self.workers, int | np.integer) or not 1 <= self.workers <= MAX_WORKERS:
            raise InputError(f"workers = {workers!r}: should be a whole number from 1 to {MAX_WORKERS}")
        self._pool = ThreadPoolExecutor(max(self.workers - 1, 1), "evoworlds")
        self._seconds_each = float("inf")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown()

    def __call__(self, lineups: Sequence[Lineup], cases: Cases) -> Outcomes:
        episodes, began = len(lineups) * len(cases), time.perf_counter()
        by_case = len(lineups) < min(self.workers * _MOST_SHARES_EACH, len(cases))
        length = len(cases) if by_case else len(lineups)
        count = min(self._count_shares(episodes * self._seconds_each), length)
        if count <= 1:
            outcomes = self._play(lineups, cases)
        else:
            spans = [slice(*ends) for ends in pairwise(length * share // count for share in range(count + 1))]
            parts = self._share([(lineups, cases[s]) if by_case else (lineups[s], cases) for s in spans])
            outcomes = {
                name: np.concatenate([part[name] for part in parts], int(by_case)) for name in parts[0]
            }
        busy = max(min(count, self.workers), 1)
        self._seconds_each = (time.perf_counter() - began) * busy / max(episodes, 1)
        return outcomes

    def _count_shares(self, seconds: float) -> int:
        if self.workers == 1 or not seconds:
            return 1
        if seconds < self.workers * _SMALLEST_SHARE_SECONDS:
            return int(seconds / _SMALLEST_SHARE_SECONDS)
        return self.workers * max(
            1, int(min(seconds / self.workers / _EVEN_SHARE_SECONDS, _MOST_SHARES_EACH))
        )

    def _share(self, shares: list[tuple[Sequence[Lineup], Cases]]) -> list[Outcomes]:
        parts: dict[int, Outcomes] = {}
        pending = iter(list(enumerate(shares)))

        def work() -> None:
            for number, share in pending:
                parts[number] = self._play(*share)

        helpers = [self._pool.submit(work) for _ in range(min(self.workers, len(shares)) - 1)]
        try:
            work()
        finally:
            list(pending)  # after an error, start nothing more
            wait(helpers)
        for helper in helpers:
            helper.result()
        return [parts[number] for number in range(len(shares))]

    def _play(self, lineups: Sequence[Lineup], cases: Cases) -> Outcomes:
        outcomes = {
            name: np.asarray(values, float) for name, values in self.task.evaluate(lineups, cases).items()
        }
        shape = len(lineups), len(cases)
        if "score" not in outcomes or any(values.shape != shape for values in outcomes.values()):
            raise InputError(f"task {self.task.name!r} should return a 'score', and arrays of shape {shape}")
        return outcomes
