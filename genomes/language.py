"""The primitives that a tree may use, with its parser and compiler."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from deap import gp

from genomes.bytecode import ARGUMENT_ROWS, Op, instruction
from genomes.errors import InputError, shorten, unknown
from genomes.primitives import PRIMITIVES, wrap
from genomes.syntax import Source, Term, read_terms

Node = Any
"""A `deap.gp.Primitive` or `deap.gp.Terminal`."""

CONSTANTS = (0, 1, 2)
FUNCTION = "f"
_RANDOM = re.compile(r"random([1-9]\d{0,8}|1000000000)")


def constant(value: int) -> Node:
    return gp.Terminal(value, False, int)


def is_constant(node: Node) -> bool:
    return node.arity == 0 and not isinstance(node.value, str)


class Language:
    """A DEAP primitive set, `pset`, and the code of each name in it."""

    def __init__(self, inputs: Mapping[str, int], name: str = "main") -> None:
        """`inputs` gives the row that each input is loaded from."""
        self.pset = gp.PrimitiveSetTyped(name, [int] * len(inputs), int)
        self.pset.renameArguments(**{f"ARG{index}": word for index, word in enumerate(inputs)})
        self._codes = {word: instruction(Op.LOAD, row) for word, row in inputs.items()}
        self._allows_random = False
        for word in inputs:
            self.pset.mapping[word].name = word
        for value in CONSTANTS:
            self.pset.addTerminal(value, int)
            self._codes[str(value)] = instruction(Op.CONSTANT, value)
        for word, function in PRIMITIVES.items():
            self.pset.addPrimitive(function, [int] * function.__code__.co_argcount, int, word)
            self._codes[word] = instruction(Op[word.upper()])

    @classmethod
    def of_sensors(cls, sensors: Sequence[str], memory: int, random_values: int) -> "Language":
        """`random_values` is the range of the random terminal, or 0 for none."""
        language = cls({word: ARGUMENT_ROWS + index for index, word in enumerate(sensors)})
        for cell in range(memory):
            row = ARGUMENT_ROWS + len(sensors) + cell
            language._add(f"store{cell}", 1, instruction(Op.STORE, row))
            language._add(f"recall{cell}", 0, instruction(Op.LOAD, row))
        if random_values:
            language._allows_random = True
            language._add(f"random{random_values}", 0, instruction(Op.RANDOM, random_values))
        return language

    def define_function(self) -> "Language":
        """Let trees call `f(a, b)`, and return the language of its body."""
        self._add(FUNCTION, ARGUMENT_ROWS, b"")
        return Language({"a": 0, "b": 1}, FUNCTION)

    def _add(self, word: str, arity: int, code: bytes) -> None:
        if arity:
            self.pset.addPrimitive(None, [int] * arity, int, word)
        else:
            self.pset.addTerminal(None, int, word)
        self._codes[word] = code

    def compile(self, nodes: Sequence[Node], function: bytes | None = None) -> bytes:
        """Postfix code, so that arguments run from left to right. `function` is the code of `f`'s body."""
        codes = self._codes
        if function is not None:
            take = [instruction(Op.STORE, row) + instruction(Op.DROP) for row in range(ARGUMENT_ROWS)]
            codes = codes | {FUNCTION: b"".join([*reversed(take), function])}
        done: list[bytes] = []
        pending: list[bytes | None] = []  # each primitive, under a None for each argument still to come
        for node in nodes:
            code = codes.get(node.name) or self._compile_literal(node)
            if isinstance(node, gp.Primitive):
                pending += (code, *(None,) * (node.arity - 1))
                continue
            done.append(code)
            while pending and (ready := pending.pop()):
                done.append(ready)
        return b"".join(done)

    def _compile_literal(self, node: Node) -> bytes:
        if is_constant(node):
            return instruction(Op.CONSTANT, node.value)
        if match := _RANDOM.fullmatch(node.name):
            return instruction(Op.RANDOM, int(match[1]))
        raise unknown("primitive", node.name, self._codes)

    def parse(self, source: Source, limit: int) -> list[Node]:
        nodes = []
        for term in read_terms(source, limit):
            try:
                nodes.append(self._resolve(term))
            except InputError as error:
                raise source.error(term.offset, error) from None
        return nodes

    def _resolve(self, term: Term) -> Node:
        word = term.word
        if word in self.pset.mapping:
            node = self.pset.mapping[word]
        elif self._allows_random and _RANDOM.fullmatch(word):
            node = gp.Terminal(word, True, int)
        elif word[0].isalpha() or word[0] == "_":
            raise unknown("name", word, self.pset.mapping)
        elif re.fullmatch(r"[-+]?[0-9]{1,10}", word) and wrap(int(word)) == int(word):
            node = constant(int(word))
        else:
            raise InputError(f"{shorten(word)} is not a whole number that fits in 32 bits")
        if node.arity != term.arguments:
            raise InputError(
                f"{word} takes {node.arity} argument{'s' * (node.arity != 1)}, not {term.arguments}"
            )
        return node
