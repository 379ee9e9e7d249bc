"""Draw the six presets of Heroes and Cowards, each with its turtles' last paths.

Usage: python experiments/heroes_gallery.py
"""

import numpy as np
from matplotlib.figure import Figure

import evo

figure = Figure(figsize=(9, 6.3), layout="constrained")
for axes, name in zip(
    figure.subplots(2, 3).flat, ("dot", "frozen", "spiral", "slinky", "yo-yo", "wandering-flock"), strict=True
):
    simulation = evo.simulate(f"heroes-{name}", cycles=1200)
    paths = np.array([[one.position for one in simulation.run(5).world.turtles] for _ in range(80)])
    axes.plot(paths.real, paths.imag, color="#bbbbbb", linewidth=0.4)
    axes.scatter(
        paths[-1].real,
        paths[-1].imag,
        14,
        [f"#{one.colour:06x}" for one in simulation.world.turtles],
        zorder=3,
    )
    axes.set(title=f"heroes-{name}", xlim=(-17, 17), ylim=(-17, 17), xticks=[], yticks=[], aspect="equal")
figure.savefig("heroes.png", dpi=90)
