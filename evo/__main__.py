from evo.cli import launch

launch()
