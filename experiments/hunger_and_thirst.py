"""Do states like hunger and thirst evolve? The question is Matthias Scheutz's.

`hunger_factor` adds to the gain for food as energy falls, and `thirst_factor` does the same for water. Both
start at 0. A positive one also raises its gain on average, so the plain gains mutate too, to do that job.
`idle` mutates in the same way but does nothing, which shows what drift alone gives.

Usage: python experiments/hunger_and_thirst.py [SEEDS]
"""

import statistics
import sys

from scipy import stats

import evo

TRAITS = ("hunger_factor", "thirst_factor", "idle", "food_factor", "water_factor")

seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 200
changes = {
    "kinds.basic_agent.new_slots": {"idle": 0},
    "kinds.basic_agent.mutate": [{"slot": trait, "probability": 0.1, "deviation": 4} for trait in TRAITS],
}
worlds = [evo.simulate("basic", changes, cycles=50_000, seed=seed).agents for seed in range(seeds)]

for trait in TRAITS:
    means = [statistics.mean(getattr(agent, trait) for agent in agents) for agents in worlds if agents]
    start = 20 if trait in ("food_factor", "water_factor") else 0
    rose = sum(mean > start for mean in means)
    p = stats.binomtest(rose, len(means)).pvalue
    print(
        f"{trait:14} from {start:2} to {statistics.mean(means):5.1f}; rose in {rose} of {len(means)}, "
        f"sign test p = {p:.2g}"
    )
