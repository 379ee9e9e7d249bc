"""A user's code, for the search `own-operators`."""

from deap import tools


def pick(population, count):
    return tools.selTournament(population, count, 3)
