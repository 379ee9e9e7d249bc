"""Worlds that users write: reset, sense, act and score, in plain Python."""
