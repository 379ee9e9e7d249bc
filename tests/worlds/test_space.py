"""The continuous core against brute force."""

import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from genomes.jit import kernel
from worlds.space import neighbours
from worlds.space.collisions import contact_time, gap
from worlds.space.geometry import BOX, PLANE, TORUS, Space, confine, offset


@kernel
def fill(grid, space, points, late, usual_range):
    neighbours.unsort(grid, False)
    for row in range(len(points) - late):
        neighbours.stage(grid, points[row], 1.0, row, 0)
    neighbours.sort(grid, space, usual_range)
    for row in range(len(points) - late, len(points)):
        neighbours.add(grid, space, points[row], 1.0, row, 0)


@kernel
def search(grid, space, at, reach):
    return neighbours.within(grid, space, at, reach)


def test_the_shortest_way_round_a_torus():
    torus = Space(TORUS, 0.0, 0.0, 100.0, 100.0)
    assert (offset(torus, 51 + 51j, 49 + 49j), offset(torus, 99 + 0j, 1 + 0j)) == (-2 - 2j, 2)
    assert confine(torus, complex(-1e-20, 250), 1) == 50j
    assert confine(torus._replace(edges=BOX), complex(-5, 250), 2) == 2 + 98j


@pytest.mark.parametrize("edges", [PLANE, BOX, TORUS])
@pytest.mark.parametrize(
    ("count", "width", "height"), [(20, 100, 100), (300, 100, 100), (300, 1000, 7), (20_000, 900, 400)]
)
@pytest.mark.parametrize("usual_range", [0.0, 10.0, 45.0, 1e6])  # the last two leave one or two rows of cells
def test_the_neighbour_search_finds_what_brute_force_does(edges, count, width, height, usual_range):
    random = np.random.default_rng(count + edges)
    space = Space(edges, -30.0, 5.0, float(width), float(height))
    spread = random.uniform(-2, 3, (2, count)) if edges == PLANE else random.uniform(0, 1, (2, count))
    points = -30 + 5j + np.floor(width * spread[0]) + 1j * height * spread[1]
    points[1] = points[0]
    grid = neighbours.new_grid(count)
    fill(grid, space, points, 5, usual_range)
    for at, reach in zip(points[:42], [0.0, 3.0, 10.0, 49.0, 60.0, 5000.0, 1e300] * 6, strict=False):
        ways = points - at
        if edges == TORUS:
            ways -= width * np.round(ways.real / width) + 1j * height * np.round(ways.imag / height)
        found = grid.found[: search(grid, space, at, reach)]
        rows = grid.points["row"][found["point"]]
        assert sorted(rows) == np.flatnonzero(abs(ways) <= reach).tolist()
        assert np.allclose(abs(found["way"]), abs(ways[rows]))


coordinates = st.integers(-4000, 4000).map(lambda n: n / 100)
vectors = st.builds(complex, coordinates, coordinates)


@given(vectors, vectors, st.floats(0.1, 9), st.floats(0.1, 15), st.booleans())
def test_contact_comes_when_the_gap_first_closes(way, step, radius, other, is_square):
    step += way  # so that about half of the paths hit
    times = np.linspace(0, 1, 2001)
    across, down = (abs(part) for part in ((way - times * step).real, (way - times * step).imag))
    gaps = np.hypot(across, down) - other - radius
    if is_square:
        gaps = np.hypot(np.maximum(across - other, 0), np.maximum(down - other, 0)) - radius
    assert gap(way, radius, other, is_square) == pytest.approx(gaps[0], abs=1e-9)
    time = contact_time(way, step, radius, other, is_square)
    if gaps.min() < -1e-9:
        assert time == pytest.approx(times[np.argmax(gaps <= 1e-9)], abs=1e-3)
    elif gaps.min() > 0.05:
        assert time == math.inf
