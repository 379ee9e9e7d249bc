"""Does aggression pay? Run both kinds in one world, over many seeds.

Usage: python experiments/basic_vs_aggressive.py [SEEDS]
"""

import statistics
import sys

import evo

seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 100
outlasted, last_seen = 0, []
for seed in range(seeds):
    counts = evo.simulate("basic-vs-aggressive", cycles=5000, seed=seed).populations()
    # A kind never comes back, so the cycles in which it has members are the length of its life.
    basic, aggressive = ((counts[kind] > 0).sum() for kind in ("basic_agent", "aggressive_agent"))
    outlasted += basic > aggressive
    last_seen.append(aggressive - 1)

print(f"basic agents outlasted aggressive ones on {outlasted} of {seeds} seeds")
print(f"the last aggressive agent lived to cycle {statistics.median(last_seen):g} (median)")
