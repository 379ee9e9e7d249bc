"""Genomes on DEAP, their operators, and the programs that they compile to."""

from genomes.controller import KINDS, Controller
from genomes.dice import Dice
from genomes.errors import InputError
from genomes.gp_automata import GPAutomata
from genomes.interface import Interface, Parameter
from genomes.kind import GenomeKind, Individual, Species
from genomes.marks import compiled
from genomes.own_programs import compiled_program
from genomes.program import Lineup, Program
from genomes.table_automata import TableAutomata
from genomes.trees import Trees
from genomes.vectors import Vectors

__all__ = [
    "KINDS",
    "Controller",
    "Dice",
    "GPAutomata",
    "GenomeKind",
    "Individual",
    "InputError",
    "Interface",
    "Lineup",
    "Parameter",
    "Program",
    "Species",
    "TableAutomata",
    "Trees",
    "Vectors",
    "compiled",
    "compiled_program",
]
