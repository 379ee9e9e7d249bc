"""Let the gains evolve inside the world. Water is scarcer than food; does its gain rise above food's?

Usage: python experiments/evolving_gains.py [SEEDS]
"""

import statistics
import sys

import evo

GAINS = ("food_factor", "water_factor", "obst_factor", "same_factor", "other_factor")

seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 40
ends = []
for seed in range(seeds):
    simulation = evo.simulate("evolving-gains", seed=seed)
    if seed == 0:
        evo.plot(simulation, out="runs/evolving-gains.png")
    if simulation.agents:
        ends.append(
            {gain: statistics.mean(getattr(agent, gain) for agent in simulation.agents) for gain in GAINS}
        )

ahead = sum(end["water_factor"] > end["food_factor"] for end in ends)
print(f"the water gain ended above the food gain in {ahead} of {len(ends)} surviving worlds, of {seeds}")
for gain in GAINS:
    values = [end[gain] for end in ends]
    print(f"{gain:13} mean {statistics.mean(values):6.1f}, deviation {statistics.pstdev(values):5.1f}")
