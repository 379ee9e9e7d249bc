"""The actions, for behaviours: `do.turning(agent, 90)`. Each is scheduled now, and attempted in order once
all rules have run."""

from typing import Any

from genomes.jit import inline
from worlds.simworld.slots import AGENDA_LENGTH

Agent = Any

EAT, DRINK, MAP_MOTOR, MOVE, HALT, FACE, TURN, SPEED_UP, SLOW_DOWN = range(9)

# Reasons for halting; each is a bit of `agent.halting`.
EATING, DRINKING, OTHER = 1, 2, 4


@inline
def schedule(agent: Agent, action: int, amount: float = 0.0, second_amount: float = 0.0) -> None:
    agenda, count = agent.agenda, agent.scheduled
    if action >= TURN and 0 < count <= AGENDA_LENGTH and agenda[3 * count - 3] == action:
        agenda[3 * count - 2] += amount
        return
    if count < AGENDA_LENGTH:  # the world reports an agenda that overflows
        agenda[3 * count], agenda[3 * count + 1], agenda[3 * count + 2] = action, amount, second_amount
    agent.scheduled = count + 1


@inline
def eating(agent: Agent) -> None:
    """Take a bite of the food in reach."""
    schedule(agent, EAT, 0.0, 0.0)


@inline
def drinking(agent: Agent) -> None:
    """Take a sip of the water in reach."""
    schedule(agent, DRINK, 0.0, 0.0)


@inline
def map_motor(agent: Agent) -> None:
    """Face the sum of the five sonar and smell vectors, weighted by the agent's gains."""
    schedule(agent, MAP_MOTOR, 0.0, 0.0)


@inline
def moving(agent: Agent) -> None:
    """Go `speed` units along the heading, unless halting."""
    schedule(agent, MOVE, 0.0, 0.0)


@inline
def turning(agent: Agent, degrees: float) -> None:
    """Turn counterclockwise."""
    schedule(agent, TURN, float(degrees), 0.0)


@inline
def facing(agent: Agent, vector: complex) -> None:
    """Turn to point along a vector. A zero vector keeps the heading."""
    schedule(agent, FACE, vector.real, vector.imag)


@inline
def speeding_up(agent: Agent, times: int = 1) -> None:
    schedule(agent, SPEED_UP, float(times), 0.0)


@inline
def slowing_down(agent: Agent, times: int = 1) -> None:
    schedule(agent, SLOW_DOWN, float(times), 0.0)


@inline
def halting_for(agent: Agent, reason: int) -> None:
    """Stop, and stay halted until `resume` takes the reason away."""
    if not isinstance(reason, int):
        raise TypeError("the reason should be do.EATING, do.DRINKING or do.OTHER")
    schedule(agent, HALT, float(reason), 0.0)


@inline
def resume(agent: Agent, reason: int = -1) -> None:
    """Take away one reason for halting, or all of them. This is not scheduled: it holds at once."""
    agent.halting &= ~reason


@inline
def is_halting(agent: Agent, reason: int = -1) -> bool:
    return bool(agent.halting & reason)
