"""Studies: variants of an experiment or a scenario, each run many times."""
