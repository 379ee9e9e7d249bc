"""Score a task by the user's own function of each episode's outcome."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from genomes import InputError
from genomes.errors import shorten, unknown


class Outcome(dict[str, float]):
    """One episode's figures, as keys and as attributes."""

    def __getattr__(self, name: str) -> float:
        if name not in self:
            raise AttributeError(str(unknown("outcome", name, self)))
        return self[name]


def rescored(
    outcomes: Mapping[str, Any], function: Callable[[Outcome], Any], weights: Sequence[float]
) -> dict[str, Any]:
    """With "objective0", "objective1", ...

    and their weighted sum as the score. Equal outcomes share one call.
    """
    shape = outcomes["score"].shape
    rows = np.ascontiguousarray(np.stack([column.ravel() for column in outcomes.values()], axis=1))
    _, firsts, inverse = np.unique(
        rows.view(f"V{8 * rows.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    values = np.full((len(firsts), len(weights)), np.nan)
    for at, row in enumerate(rows[firsts].tolist()):
        if np.isfinite((outcome := Outcome(zip(outcomes, row, strict=True)))["score"]):
            result = function(outcome)
            if result is None or np.size(result) != len(weights):
                raise InputError(
                    f"task.fitness gave {shorten(result)}, but there are {len(weights)} task.weights"
                )
            values[at] = result
    objectives = {f"objective{at}": column[inverse].reshape(shape) for at, column in enumerate(values.T)}
    return {
        **outcomes,
        **objectives,
        "score": sum(weight * one for weight, one in zip(weights, objectives.values(), strict=True)),
    }
