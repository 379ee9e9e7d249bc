"""A world of one's own: an ant that follows a trail of food.

Usage: evoworlds run trail --code experiments/trail.py
"""

from typing import ClassVar

import numpy as np

from worlds import OwnWorld, Shape, below, compiled

SIDE = 16
WAYS = (0, -1), (1, 0), (0, 1), (-1, 0)


@compiled
def beside(x, y, heading):
    across, down = WAYS[heading % 4]
    return (x + across) % SIDE, (y + down) % SIDE


@compiled
class Trail(OwnWorld):
    """Eat a winding trail of food that has gaps in it."""

    sensors: ClassVar = {"ahead": range(2), "left": range(2), "right": range(2)}
    actions: ClassVar = ("forward", "turn_left", "turn_right")
    state: ClassVar = {"x": 0, "y": 0, "heading": 1, "eaten": 0, "food": np.zeros((SIDE, SIDE), np.uint8)}
    bounds: ClassVar = (-0.5, -0.5, SIDE - 0.5, SIDE - 0.5)
    length: int = 40

    def reset(self):
        x, y, heading = 0, 0, 1
        for _ in range(self.length):
            heading += (0, 0, 0, 0, 1, 3)[below(self, 6)]
            x, y = beside(x, y, heading)
            self.food[x, y] = below(self, 5) > 0

    def sense(self):
        ahead, left = beside(self.x, self.y, self.heading), beside(self.x, self.y, self.heading + 3)
        return self.food[ahead], self.food[left], self.food[beside(self.x, self.y, self.heading + 1)]

    def act(self, action):
        self.heading = (self.heading + (0, 3, 1)[action]) % 4
        if action == 0:
            self.x, self.y = beside(self.x, self.y, self.heading)
            self.eaten += int(self.food[self.x, self.y])
            self.food[self.x, self.y] = 0

    def score(self):
        return self.eaten

    def picture(self):
        crumbs = [Shape("circle", x, y, 0.3, "#009e73") for x, y in np.argwhere(self.food)]
        return [*crumbs, Shape("arrow", self.x, self.y, 0.45, "#0072b2", 90 * self.heading - 90)]
