"""What a cleaner can do to the world. Each returns whether it could."""

from typing import Any

from worlds.space.percepts import Environment, SpaceObject

REACH = 0.05


def advance(space: Environment, mover: SpaceObject, target: complex, most: float) -> float:
    """Go towards a point, and return how far."""
    assert mover.position is not None
    distance = space.distance(mover.position, target)
    space.move(
        mover, target if distance <= most else mover.position + (target - mover.position) * (most / distance)
    )
    return min(distance, most)


def _is_at_hand(parameters: dict[str, Any], space: Environment) -> bool:
    return space.distance(parameters["avatar"].position, parameters["target"].position) <= REACH and bool(
        parameters["target"].alive
    )


def move(parameters: dict[str, Any], space: Environment) -> bool:
    own = parameters["avatar"].properties
    moved = advance(
        space,
        parameters["avatar"],
        parameters["target"],
        min(parameters["speed"], own["charge"] / parameters["cost"]),
    )
    own["charge"] = max(own["charge"] - moved * parameters["cost"], 0.0)
    return moved > 0


def pick_up(parameters: dict[str, Any], space: Environment) -> bool:
    own = parameters["avatar"].properties
    if can := _is_at_hand(parameters, space) and not own["carries"]:
        own["carries"] = True
        space.destroy(parameters["target"])
    return can


def drop(parameters: dict[str, Any], space: Environment) -> bool:
    own, wastebin = parameters["avatar"].properties, parameters["target"].properties
    if can := bool(
        _is_at_hand(parameters, space) and own["carries"] and wastebin["held"] < parameters["capacity"]
    ):
        own["carries"], wastebin["held"] = False, wastebin["held"] + 1
    return can


def recharge(parameters: dict[str, Any], space: Environment) -> bool:
    own = parameters["avatar"].properties
    if can := _is_at_hand(parameters, space):
        own["charge"] = min(own["charge"] + parameters["rate"], 1.0)
    return can
