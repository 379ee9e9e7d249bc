"""Spread a task's evaluation over threads. The outcomes never depend on how the work is divided."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import pairwise
from typing import Self, TypeVar

import numpy as np

from genomes import InputError, Lineup
from worlds import Cases, Outcomes, Task

MAX_WORKERS = 1024
_EVEN_SHARE = 60  # in smallest shares: long jobs are cut finer, so that no worker waits for a slow share
_MOST_SHARES_EACH = 8

Share = tuple[Sequence[Lineup], Cases]
Item = TypeVar("Item")
Result = TypeVar("Result")


def count_workers(workers: int | None = None) -> int:
    """By default, the CPUs that this process may use."""
    if workers is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(workers, int | np.integer) or not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers = {workers!r}: should be a whole number from 1 to {MAX_WORKERS}")
    return workers


class Evaluator:
    """Use it in a `with` block, which ends its threads."""

    smallest_share_seconds = 0.0003  # waking a thread for less is a loss

    def __init__(self, task: Task, workers: int | None = None) -> None:
        self.task = task
        self.workers = self._threads = count_workers(workers)
        self._pool = ThreadPoolExecutor(max(self.workers - 1, 1), "evoworlds")
        self._seconds_each = float("inf")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pool.shutdown()

    def __call__(self, lineups: Sequence[Lineup], cases: Cases) -> Outcomes:
        episodes = len(lineups) * len(cases)
        by_case = self.task.shares_episodes or len(lineups) < min(
            self.workers * _MOST_SHARES_EACH, len(cases)
        )
        length = len(cases) if by_case else len(lineups)
        count = min(self._count_shares(episodes * self._seconds_each), length)
        if count <= 1:
            outcomes, seconds = play(self.task, (lineups, cases))
        else:
            spans = [slice(*ends) for ends in pairwise(length * share // count for share in range(count + 1))]
            shares = [(lineups, cases[span]) if by_case else (lineups[span], cases) for span in spans]
            parts, times = zip(*self._play_shares(shares), strict=True)
            outcomes = {
                name: np.concatenate([part[name] for part in parts], int(by_case)) for name in parts[0]
            }
            seconds = sum(times)
        self._seconds_each = seconds / max(episodes, 1)
        return outcomes

    def _count_shares(self, seconds: float) -> int:
        if self.workers == 1 or not seconds:
            return 1
        if seconds < self.workers * self.smallest_share_seconds:
            return int(seconds / self.smallest_share_seconds)
        shares_each = seconds / self.workers / (_EVEN_SHARE * self.smallest_share_seconds)
        return self.workers * max(1, int(min(shares_each, _MOST_SHARES_EACH)))

    def _play_shares(self, shares: list[Share]) -> list[tuple[Outcomes, float]]:
        return self.map(partial(play, self.task), shares)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Call `function` on each item, on this machine's threads."""
        results: dict[int, Result] = {}
        pending = iter(list(enumerate(items)))

        def work() -> None:
            for number, item in pending:
                results[number] = function(item)

        helpers = [self._pool.submit(work) for _ in range(min(self._threads, len(items)) - 1)]
        try:
            work()
        finally:
            list(pending)  # after an error, start nothing more
            wait(helpers)
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(len(items))]


def play(task: Task, share: Share) -> tuple[Outcomes, float]:
    """The outcomes, and the seconds that they took."""
    began = time.perf_counter()
    return task.outcomes(*share), time.perf_counter() - began
