"""A Gymnasium environment as a task. Gymnasium is an extra, and is imported late."""

import functools
import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from genomes import Dice, InputError, Interface, Lineup, Trees
from genomes.bytecode import WAIT
from genomes.own_programs import bytecode_for
from worlds.task import MAX_CASES, Outcomes, Part, Task

if TYPE_CHECKING:
    from genomes.panels import Panel

_MOST_SENSORS = 1000
_AXES = {"axis0": 1 + 0j, "axis1": 1j}


def gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError("this needs Gymnasium, which is the extra `gym`: pip install gymnasium") from None
    return gymnasium


def _make(id: str) -> Any:
    try:
        return gymnasium().make(id, disable_env_checker=True)
    except gymnasium().error.Error as error:
        raise InputError(f"task.id = {id!r}: {error}") from None


@functools.cache
def _interface(id: str) -> Interface:
    spaces = gymnasium().spaces
    with closing(_make(id)) as environment:
        seen, done = environment.observation_space, environment.action_space
    if not isinstance(seen, spaces.Box) or len(seen.shape) != 1 or seen.shape[0] > _MOST_SENSORS:
        raise InputError(f"{id} should have a vector of up to {_MOST_SENSORS:,} observations, not {seen}")
    sensors = tuple(f"x{at}" for at in range(seen.shape[0]))
    if isinstance(done, spaces.Discrete):
        return Interface(sensors, tuple(f"a{at}" for at in range(done.n)))
    if not isinstance(done, spaces.Box) or done.shape not in ((1,), (2,)):
        raise InputError(f"{id} should have discrete actions, or one or two real ones, not {done}")
    axes = tuple(_AXES)[: done.shape[0]]
    return Interface((*sensors, *axes), ("rest",), vectors=frozenset(axes), steers=True)


class Gym(Task):
    """A Gymnasium environment, as in gym:CartPole-v1: the score is an episode's total reward."""

    name: ClassVar[str] = "gym"
    shares_episodes: ClassVar[bool] = True
    generations: ClassVar[int] = 30
    default_genome: ClassVar[Mapping[str, Any]] = {"name": "tree", "max_nodes": 30}
    default_search: ClassVar[Mapping[str, Any]] = {"name": "generational", "population": 200}

    cases: int = Field(3, ge=1, le=MAX_CASES, description="fresh episodes in each generation")
    validation_cases: int = Field(30, ge=1, le=MAX_CASES, description="fixed episodes that pick the champion")
    id: str = Field("CartPole-v1", description="its id in Gymnasium's registry")
    steps: int = Field(
        100_000, ge=1, le=10**9, description="most steps, for an environment that has no limit of its own"
    )

    @field_validator("id")
    @classmethod
    def _import_nothing(cls, id: str) -> str:
        if ":" in id:
            raise ValueError(
                "a colon would make Gymnasium import a module; register the environment with --code"
            )
        return id

    @property
    def roles(self) -> tuple[Interface, ...]:
        return (_interface(self.id),)

    def describe(self) -> str:
        return (
            super()
            .describe()
            .replace(f"id={self.id}", "")
            .replace("[, ", "[")
            .replace("[]", "")
            .replace("gym", f"gym:{self.id}", 1)
        )

    def draw(self, count: int, seed: int, part: Part = "all") -> Any:
        return np.random.default_rng(seed).integers(2**62, size=count).tolist()

    def warm_up(self) -> None:
        species = Trees().bind(self.roles[0])
        self.replace(steps=1).evaluate([species.compile(species.create(Dice(0)))], [0])

    def evaluate(self, lineups: Sequence[Lineup], cases: Sequence[int]) -> Outcomes:
        """A seed and the actions fix an episode, so programs share one for as long as they choose alike."""
        from genomes.panels import Panel

        totals, steps = np.zeros((2, len(lineups), len(cases)))
        if lineups:
            panel = Panel([bytecode_for(program, self.roles[0], self.id) for (program,) in lineups])
            with closing(_make(self.id)) as environment:
                for case, seed in enumerate(cases):
                    waiting = [np.arange(len(lineups))]
                    while waiting:
                        members, rewards = self._play(environment, seed, panel, waiting)
                        totals[members, case], steps[members, case] = math.fsum(rewards), len(rewards)
        return {"score": totals, "steps": steps}

    def _play(
        self, environment: Any, seed: int, panel: "Panel", waiting: list[Any]
    ) -> tuple[Any, list[float]]:
        """For the last group in `waiting`.

        Those who break from it wait to begin again, and the rest are returned.
        """
        role, space, members, rewards = self.roles[0], environment.action_space, waiting.pop(), list[float]()
        axes, seen = len(role.vectors), environment.reset(seed=seed)[0]
        observed, panel.readings[len(seen) :] = panel.readings[: len(seen)], [*_AXES.values()][:axes]
        # There is no waiting, so thinking for too long takes the first action.
        actions = (
            [] if role.steers else [*range(space.start, space.start + space.n), *[int(space.start)] * WAIT]
        )
        leader = int(members[0])
        panel.wake(members, seed)
        for _ in range(self.steps):
            observed[:] = seen
            if (agreeing := panel.poll(members)) < len(members):
                waiting.append(members[agreeing:])
                members = members[:agreeing]
            choice = panel.answers.item(leader)
            if actions:
                action = actions[int(choice.real)]
            else:
                parts = (choice.real, choice.imag) if panel.steers[leader] else (0, 0)
                action = np.clip(parts[:axes], space.low, space.high).astype(space.dtype)
            seen, reward, is_over, is_cut, _ = environment.step(action)
            rewards.append(float(reward))
            if is_over or is_cut:
                break
        return members, rewards
