"""The rules of Botworld, for every layout."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genomes.hints import select
from genomes.jit import inline, kernel
from worlds.botworld.grid import Scoring
from worlds.botworld.layouts import (
    ByteGrids,
    Layout,
    aim,
    carry_box,
    cleared,
    has_box,
    is_free,
    pattern,
    put_box,
    settle,
    spot,
    start_pose,
)


class Goal(NamedTuple):
    scoring: int
    width: int
    height: int
    boxes: int  # at the start


@inline
def reset(layout: Layout, lane: int, boxes: NDArray[np.uint32], dozers: NDArray[np.uint32]) -> int:
    """The board of one start. Its dozers' poses are `start_pose` of each."""
    board: int = cleared(layout, lane)
    for square in boxes:
        board = put_box(layout, board, spot(layout, square))
    for dozer in dozers:
        pose = start_pose(layout, dozer)
        settle(layout, board, pose, pose)
    return board


@inline
def move(layout: Layout, board: int, pose: int, action: int) -> tuple[int, int]:
    """One action, without a branch: a turn aims at the void, and eating pushes a box into it."""
    target, beyond, onward = aim(layout, pose, action)
    board = carry_box(layout, board, target, beyond, has_box(layout, board, target) & is_free(layout, board, beyond))
    new_pose = select(is_free(layout, board, target), onward, pose)
    settle(layout, board, pose, new_pose)
    return board, new_pose


@inline
def score(layout: Layout, board: int, goal: Goal) -> int:
    width, squares = goal.width, goal.width * goal.height
    total = 0
    if goal.scoring == Scoring.SIDES_ON_WALLS:
        for x in range(width):
            total += _box_on(layout, board, x) + _box_on(layout, board, squares - width + x)
        for y in range(goal.height):
            total += _box_on(layout, board, y * width) + _box_on(layout, board, y * width + width - 1)
    elif goal.scoring == Scoring.BOXES_EATEN:
        total = goal.boxes
        for square in range(squares):
            total -= _box_on(layout, board, square)
    else:
        for x in range(width):
            sheltered = 0
            for y in range(goal.height):
                sheltered |= _box_on(layout, board, y * width + x)
                total += sheltered
    return total


@inline
def _box_on(layout: Layout, board: int, square: int) -> int:
    return 1 if has_box(layout, board, spot(layout, np.uint64(square))) else 0


# The same rules on the first lane alone, for `Board`.


@kernel
def move_one(grids: ByteGrids, pose: int, action: int) -> tuple[int, bool]:
    """The new pose, and whether the action's target had a box."""
    had_box = has_box(grids, 0, aim(grids, pose, action)[0])
    return move(grids, 0, pose, action)[1], had_box


@kernel
def sense_one(grids: ByteGrids, pose: int) -> int:
    number: int = pattern(grids, 0, pose, pose)
    return number


@kernel
def score_one(grids: ByteGrids, goal: Goal) -> int:
    return score(grids, 0, goal)
