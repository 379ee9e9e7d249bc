"""What the course's XML means, on files of our own."""

from xml.etree import ElementTree

import pytest

import evo
from worlds.pursuit import BOID, LIGHT, OBSTACLE, PREDATOR

NAMESPACE = "http://perceptualscience.rutgers.edu/flocking"
COLUMNS = "category size speed forward_max backward_max accel_max decel_max max_turn r g b"
ELEMENTS = {
    "light": (LIGHT, 10, 0, 0, 0, 0, 0, 0, 255, 255, 0),
    "rock": (OBSTACLE, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0),
    "runner": (BOID, 15, 4, 4, 0, 0, 0, 0, 0, 0, 255),
    "follower": (BOID, 15, 0, 4, 0, 10, 10, 6, 0, 0, 255),
    "shadower": (BOID, 15, 0, 4, 4, 10, 10, 6, 0, 40, 80),
    "flocker": (BOID, 15, 0, 4, 0, 10, 10, 6, 150, 0, 150),
    "reactive-predator": (PREDATOR, 15, 0, 6, 0, 10, 10, 180, 255, 0, 0),
    "model-predator": (PREDATOR, 15, 0, 6, 0, 10, 10, 180, 255, 0, 0),
}


@pytest.fixture
def start(tmp_path):
    def read(body, attributes="", cycles=0, **options):
        (tmp_path / "w.xml").write_text(f"<world {attributes}>{body}</world>")
        return evo.simulate(tmp_path / "w.xml", cycles=cycles, **options)

    return read


def values(entity, names):
    return tuple(getattr(entity, name) for name in names.split())


@pytest.mark.parametrize("namespace", ["", f'xmlns="{NAMESPACE}"'])
def test_elements_have_the_courses_defaults(start, namespace):
    simulation = start("".join(f"<{element}/>" for element in ELEMENTS), namespace)
    assert {one.element: values(one, COLUMNS) for one in simulation.entities()} == ELEMENTS
    for number, one in enumerate(simulation.entities(), 1):
        assert values(one, "number x y heading strength view_angle") == (number, 250, 250, 0, 0, 180)
    (flocker,) = simulation.entities("flocker")
    assert values(flocker, "clearance cone separation detection") == (140, 60, 50, 250)
    assert values(flocker, "ow sw aw cw lw") == (2, 2, 5, 10, 5)
    assert all(values(flocker, "clear evade align center follow"))
    assert values(simulation.scenario, "width height") == (500, 500)


def test_defaults_hold_for_their_element_from_there_on(start):
    change = '<defaults><rock {}="9"/></defaults>'.format
    simulation = start(f'<rock/>{change("size")}<rock/><light/>{change("x")}<rock/><rock size="1"/>')
    expected = [(10, 250), (9, 250), (10, 250), (9, 9), (1, 9)]
    assert [values(one, "size x") for one in simulation.entities()] == expected


def test_odd_values_stand_and_a_meaningless_attribute_is_a_warning(start, caplog):
    simulation = start('<runner light="true" heading="-270" speed="9" forwardMax="2"/>', 'time="40"')
    (runner,) = simulation.entities()
    assert (runner.heading, simulation.run(2) and runner.y, simulation.pace) == (90, 250 + 2 * 9, 1000 / 40)
    assert "line 1: <runner> has no attribute 'light'" in caplog.text


def test_a_log_has_whole_entities_then_updates_and_a_kill_after_its_state(start, tmp_path):
    start('<reactive-predator x="232"/><runner speed="0"/>', cycles=3, log=tmp_path / "log.xml")
    log = ElementTree.parse(tmp_path / "log.xml").getroot()

    def outline(element):
        name = element.tag.removeprefix(f"{{{NAMESPACE}}}")
        return " ".join([name, element.get("step") or element.get("id"), *map(outline, element)])

    assert (log.tag, log.get("runnable")) == (f"{{{NAMESPACE}}}world", "false")
    assert [*map(outline, log)] == [
        "state 0 reactive-predator 1 runner 2",
        "state 1 update 1 update 2",
        "state 2 update 1 update 2",
        "kill 2",
        "state 3 update 1",
    ]
    assert log[0][0].get("forwardMax") == "6"
    assert {name: float(text) for name, text in log[1][0].items()} == {
        "id": 1,
        "x": 232 + 6,
        "y": 250,
        "heading": 0,
        "speed": 6,
    }
