"""A simulation as a frame. Frames have y pointing down, so the world is flipped."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from worlds.frames import Frame, Shape, View
from worlds.simworld.slots import DISPLAY_FLAGS, Role
from worlds.space.geometry import angle, length
from worlds.step_mode import show_value

if TYPE_CHECKING:
    from worlds.simworld.simulation import Simulation

LAYERS = ("sonar", "smell", "vision", "vectors", "names")
_MARGIN = 0.03
_VECTOR_COLOURS = {
    "foodvector": "#2e9e44",
    "watervector": "#2b6fdb",
    "obstaclevector": "#d13434",
    "agentvector": "#8a6a10",
    "othervector": "#9a4fc4",
}
_VECTOR_SCALE, _LONGEST_VECTOR = 2500, 120
_DETAILS = ("age", "energy", "water", "speed", "heading", "generation", "children")


def picture(simulation: "Simulation", view: View) -> Frame:
    records, kinds = simulation.engine.store.records, simulation.blueprint.kind_list
    rows = np.flatnonzero(records["alive"])
    is_agent = simulation.engine.world.kinds["role"][records["kind_index"][rows]] == Role.AGENT
    rows = np.concatenate([rows[~is_agent], agents := rows[is_agent]])  # agents are drawn on top

    asked = np.any([records[flag][agents] for flag in DISPLAY_FLAGS], axis=0)
    if view.layers - {"names"}:
        asked |= view.selected is None or records["id"][agents] == view.selected
    shapes = [shape for row in agents[asked] for shape in _overlays(records[row], view)]
    columns = (
        records[name][rows].tolist() for name in ("id", "kind_index", "number", "x", "y", "radius", "heading")
    )
    for id_, index, number, x, y, radius, heading in zip(*columns, strict=True):
        kind = kinds[index]
        form: Any = {Role.AGENT: "agent", Role.OBSTACLE: "square"}.get(kind.role, "circle")
        label = f"{kind.name}{number}" if kind.role == Role.AGENT or id_ == view.selected else ""
        shapes.append(Shape(form, x, -y, radius, kind.colour, -heading, label, id_))

    space = simulation.engine.laws.space
    across, down = (
        space.width * (0.5 + _MARGIN * (space.edges == 0)),
        space.height * (0.5 + _MARGIN * (space.edges == 0)),
    )
    curves = simulation.curves()
    counts = ", ".join(f"{curve.name} {curve.values[-1]}" for curve in curves)
    return Frame(
        (-across, -down, across, down),
        shapes,
        f"cycle {simulation.cycle}",
        counts,
        curves,
        _details(simulation, view),
    )


def _overlays(agent: Any, view: View) -> Iterator[Shape]:
    chosen = view.layers if view.selected in (None, agent["id"]) else frozenset()
    sonar, smell, vision, vectors = (
        layer in chosen or agent[flag] for layer, flag in zip(LAYERS, DISPLAY_FLAGS, strict=False)
    )
    x, y = agent["x"], -agent["y"]
    if sonar:
        yield Shape("ring", x, y, agent["sonar_range"], "#e09a9a")
    if smell:
        yield Shape("ring", x, y, agent["smell_range"], "#8fcf9c")
    if vision:
        yield Shape(
            "ring", x, y, agent["vision_range"], "#a0a0a0", -agent["heading"], span=agent["vision_angle"]
        )
    for name, colour in _VECTOR_COLOURS.items() if vectors else ():
        if vector := complex(agent[name]):
            yield Shape(
                "line", x, y, min(_VECTOR_SCALE * length(vector), _LONGEST_VECTOR), colour, -angle(vector)
            )


def _details(simulation: "Simulation", view: View) -> str:
    store = simulation.engine.store
    if (
        view.selected is None
        or (row := store.row_of(view.selected)) is None
        or not store.records["alive"][row]
    ):
        return ""
    entity = simulation.entity(view.selected)
    role = simulation.blueprint.kinds[entity.kind].role
    slots = (
        _DETAILS
        if role == Role.AGENT
        else ("radius", "speed")
        if role == Role.OBSTACLE
        else ("age", "amount")
    )
    return f"{entity.name}: " + ", ".join(f"{slot} {show_value(getattr(entity, slot), 0)}" for slot in slots)
