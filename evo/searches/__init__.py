"""Searches: each advances its state by one generation."""

from evo.searches.base import PopulationSearch, Search, SearchState
from evo.searches.generational import Generational
from evo.searches.single_tournament import SingleTournament

SEARCHES: tuple[type[Search], ...] = (SingleTournament, Generational)

__all__ = ["SEARCHES", "Generational", "PopulationSearch", "Search", "SearchState", "SingleTournament"]
