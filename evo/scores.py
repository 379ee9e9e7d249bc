"""Measure a controller: over every case where that can be done, and on fresh ones otherwise."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from evo.evaluation import Evaluator
from genomes import InputError, Lineup
from genomes.dice import derive_seed
from worlds import Cases, Task
from worlds.task import MAX_CASES, Census, Part

_EXACT_UNASKED = 2_000_000
_EXACT_AT_MOST = 2_000_000_000
_BATCH = 100_000


@dataclass(frozen=True)
class Score:
    mean: float
    """Over the episodes that did not fail."""
    cases: int
    exact: bool
    ci95: tuple[float, float] | None
    """Student's interval for the mean, if it was sampled."""
    task: str
    part: Part = "all"
    failures: int = 0

    def __str__(self) -> str:
        cases = (
            f"{self.cases:,} {'' if self.exact else 'fresh '}{'' if self.part == 'all' else self.part + ' '}"
        )
        cases += "case" if self.cases == 1 else "cases"
        if self.exact:
            how = f"exact, over all {cases}" if self.cases > 1 else "exact, on the only case"
        else:
            how = f"95% interval {self.ci95[0]:.4f} to {self.ci95[1]:.4f}, {cases}" if self.ci95 else cases
        return f"{self.mean:.4f} on {self.task} ({how}{f'; {self.failures} failed' * bool(self.failures)})"

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "Score":
        mean = math.nan if content.get("mean") is None else content["mean"]
        try:
            return TypeAdapter(cls).validate_python({"ci95": None} | content | {"mean": mean})
        except ValidationError:
            raise InputError("the stored score is damaged") from None

    def to_json(self) -> dict[str, Any]:
        content = vars(self) | {"mean": self.mean if math.isfinite(self.mean) else None}
        return content if self.ci95 else {key: value for key, value in content.items() if key != "ci95"}


def measure(
    lineup: Lineup,
    evaluator: Evaluator,
    exact: bool | None = None,
    cases: int | None = None,
    seed: int = 0,
    part: Part | None = None,
) -> Score:
    task = evaluator.task
    if part not in (None, "all", "training", "held-out"):
        raise InputError(f"part = {part!r}: should be 'all', 'training' or 'held-out'")
    if part not in (None, "all") and not task.has_split:
        raise InputError(f"the task has no {part} part; set task.holdout to split its cases")
    part = part or ("held-out" if task.has_split else "all")
    if cases is not None and exact:
        raise InputError("ask for the exact score or for a number of cases, not both")
    if cases is not None and not 2 <= cases <= MAX_CASES:
        raise InputError(f"cases = {cases}: should be from 2 to {MAX_CASES:,}")

    census = None if exact is False or cases else _census(lineup, task, part, bool(exact))
    batches: Iterable[Cases]
    if census:
        batches = census.batches
    else:
        count = cases or 10 * task.validation_cases
        batches = (
            task.draw(min(_BATCH, count - done), derive_seed(seed, "score", done), part)
            for done in range(0, count, _BATCH)
        )

    played = good = 0
    total = spread = 0.0
    for batch in filter(len, batches):
        scores = evaluator([lineup], batch)["score"][0]
        played += len(scores)
        if len(scores := scores[np.isfinite(scores)]):
            shift = scores.mean() - total / good if good else 0.0
            spread += float(scores.var() * len(scores) + shift**2 * good * len(scores) / (good + len(scores)))
            total, good = total + math.fsum(scores.tolist()), good + len(scores)
    if not played:
        raise InputError(f"the task has no {part} cases")
    mean = total / good if good else math.nan
    weight = census.stands_for if census else 1
    interval = None if census or good < 2 else _interval(mean, spread / (good - 1), good)
    return Score(
        mean, played * weight, bool(census), interval, task.describe(), part, (played - good) * weight
    )


def _census(lineup: Lineup, task: Task, part: Part, required: bool) -> Census | None:
    if any(program.uses_randomness for program in lineup):
        problem = "the controller uses randomness"
    elif (census := task.census(part)) and census.at_most <= (_EXACT_AT_MOST if required else _EXACT_UNASKED):
        return census
    else:
        problem = f"{task.describe()} has too many cases to play them all"
    if required:
        raise InputError(f"there is no exact score, because {problem}; ask for a number of cases")
    return None


def _interval(mean: float, variance: float, count: int) -> tuple[float, float]:
    from scipy.special import stdtrit

    half = float(stdtrit(count - 1, 0.975)) * math.sqrt(variance / count)
    return mean - half, mean + half
