"""A board as a frame."""

from worlds.botworld.board import Board
from worlds.frames import Frame, Shape

_FLOOR, _SUPPLY, _BOX = "#eceae4", "#cfe3c8", "#b9772e"
_DOZERS = ("#1f63b5", "#c2333b", "#2a8a4a", "#7a4bb0")
_MOST_TILES = 50 * 50


def picture(board: Board, caption: str) -> Frame:
    shapes = []
    if board.width * board.height <= _MOST_TILES:
        shapes += [
            Shape("square", x, y, 0.47, _FLOOR) for y in range(board.height) for x in range(board.width)
        ]
    if board.supply:
        shapes.append(Shape("square", *board.supply, 0.47, _SUPPLY))
    shapes += [Shape("square", x, y, 0.37, _BOX) for x, y in board.boxes]
    shapes += [
        Shape("arrow", x, y, 0.42, _DOZERS[number % len(_DOZERS)], heading=90 * heading - 90)
        for number, (x, y, heading) in enumerate(board.dozers)
    ]
    return Frame((-0.5, -0.5, board.width - 0.5, board.height - 0.5), shapes, caption, str(board))
