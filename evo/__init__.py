"""Evolve, score, compare, replay and plot agent controllers."""

from evo.catalogue import catalogue
from evo.comparisons import Comparison, compare
from evo.evolution import evolve, resume, run_experiment
from evo.experiment import Experiment, Logging
from evo.generation import Generation
from evo.loading import load, show
from evo.plots import plot
from evo.replays import Replay, replay
from evo.reports import report
from evo.run import Run
from evo.scores import Score
from evo.scoring import score
from evo.searches import Generational, PopulationSearch, Search, SearchState, SingleTournament
from evo.simulations import simulate
from evo.studies.running import Study, study
from genomes import InputError

__all__ = [
    "Comparison",
    "Experiment",
    "Generation",
    "Generational",
    "InputError",
    "Logging",
    "PopulationSearch",
    "Replay",
    "Run",
    "Score",
    "Search",
    "SearchState",
    "SingleTournament",
    "Study",
    "catalogue",
    "compare",
    "evolve",
    "load",
    "plot",
    "replay",
    "report",
    "resume",
    "run_experiment",
    "score",
    "show",
    "simulate",
    "study",
]
