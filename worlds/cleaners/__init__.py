"""Cleaner world, after the example of Jadex: robots that collect waste by day and patrol by night."""

from worlds.cleaners.tasks import Cleaner, CleanerWorld

__all__ = ["Cleaner", "CleanerWorld"]
