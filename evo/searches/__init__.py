"""Searches: each advances its state by one generation."""

from evo.searches.base import PopulationSearch, Search, SearchState
from evo.searches.chain import Chain
from evo.searches.cma_es import CMAES
from evo.searches.coevolution import Coevolution
from evo.searches.double_tournament import DoubleTournament
from evo.searches.generational import Generational
from evo.searches.islands import Islands
from evo.searches.lexicase import EpsilonLexicase, Lexicase
from evo.searches.mu_lambda import MuCommaLambda, MuPlusLambda
from evo.searches.nsga2 import NSGA2
from evo.searches.own_operators import OwnOperators
from evo.searches.random_search import RandomSearch
from evo.searches.single_tournament import SingleTournament
from evo.searches.table_gradient import TableGradient
from evo.searches.table_refinement import TableRefinement
from evo.searches.two_stage import TwoStage

SEARCHES: tuple[type[Search], ...] = (
    SingleTournament,
    Generational,
    MuPlusLambda,
    MuCommaLambda,
    Lexicase,
    EpsilonLexicase,
    NSGA2,
    DoubleTournament,
    Islands,
    CMAES,
    RandomSearch,
    OwnOperators,
    TableGradient,
    TableRefinement,
    TwoStage,
    Coevolution,
    Chain,
)

__all__ = [
    "CMAES",
    "NSGA2",
    "SEARCHES",
    "Chain",
    "Coevolution",
    "DoubleTournament",
    "EpsilonLexicase",
    "Generational",
    "Islands",
    "Lexicase",
    "MuCommaLambda",
    "MuPlusLambda",
    "OwnOperators",
    "PopulationSearch",
    "RandomSearch",
    "Search",
    "SearchState",
    "SingleTournament",
    "TableGradient",
    "TableRefinement",
    "TwoStage",
]
