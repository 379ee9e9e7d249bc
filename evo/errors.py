"""The kinds of bad input that a caller may want to get round."""

from genomes.errors import InputError

__all__ = ["InUse", "InputError", "NoDisplay"]


class InUse(InputError):
    """Another process holds the folder."""


class NoDisplay(InputError):
    """No window can be opened."""
