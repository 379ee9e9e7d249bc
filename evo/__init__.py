"""Evolve, score, compare, replay and plot agent controllers."""

from evo.adapters import gym_env, toolbox
from evo.catalogue import catalogue
from evo.checks import check_genome, check_task
from evo.comparisons import Comparison, compare
from evo.distilling import distil
from evo.evolution import evolve, resume, run_experiment
from evo.experiment import Experiment, Logging
from evo.generation import Generation
from evo.loading import load, show, simplify
from evo.plots import plot
from evo.replays import Replay, replay
from evo.reports import report
from evo.run import Run
from evo.scores import Score
from evo.scoring import score
from evo.searches import (
    CMAES,
    NSGA2,
    Chain,
    Coevolution,
    DoubleTournament,
    EpsilonLexicase,
    Generational,
    Islands,
    Lexicase,
    MuCommaLambda,
    MuPlusLambda,
    OwnOperators,
    PopulationSearch,
    RandomSearch,
    Search,
    SearchState,
    SingleTournament,
    TableGradient,
    TableRefinement,
    TwoStage,
)
from evo.simulations import simulate
from evo.studies.running import Study, study
from genomes import InputError

__all__ = [
    "CMAES",
    "NSGA2",
    "Chain",
    "Coevolution",
    "Comparison",
    "DoubleTournament",
    "EpsilonLexicase",
    "Experiment",
    "Generation",
    "Generational",
    "InputError",
    "Islands",
    "Lexicase",
    "Logging",
    "MuCommaLambda",
    "MuPlusLambda",
    "OwnOperators",
    "PopulationSearch",
    "RandomSearch",
    "Replay",
    "Run",
    "Score",
    "Search",
    "SearchState",
    "SingleTournament",
    "Study",
    "TableGradient",
    "TableRefinement",
    "TwoStage",
    "catalogue",
    "check_genome",
    "check_task",
    "compare",
    "distil",
    "evolve",
    "gym_env",
    "load",
    "plot",
    "replay",
    "report",
    "resume",
    "run_experiment",
    "score",
    "show",
    "simplify",
    "simulate",
    "study",
    "toolbox",
]
