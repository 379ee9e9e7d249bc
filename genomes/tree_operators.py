"""Create, cross and mutate DEAP trees under a limit on their number of nodes."""

from deap import gp

from genomes.dice import Dice
from genomes.language import Language, Node, constant, is_constant
from genomes.primitives import wrap


def random_tree(language: Language, depth: int, limit: int, dice: Dice) -> list[Node]:
    """Ramped half-and-half up to `depth`, made shallower until it has at most `limit` nodes."""
    generate = dice.deap(gp.genHalfAndHalf)
    while len(nodes := generate(language.pset, min(1, depth), depth)) > limit:
        depth -= 1
    return list(nodes)


def cross_trees(first: gp.PrimitiveTree, second: gp.PrimitiveTree, limit: int, dice: Dice) -> None:
    """Exchange two subtrees. A tree that would pass the limit stays as it was.

    DEAP's `cxOnePoint` never picks a root, and on typed trees its draws depend on memory addresses.
    """
    given = first.searchSubtree(dice.below(len(first)))
    taken = second.searchSubtree(dice.below(len(second)))
    from_first, from_second = first[given], second[taken]
    _graft(first, given, from_second, limit)
    _graft(second, taken, from_first, limit)


def mutate_tree(tree: gp.PrimitiveTree, language: Language, limit: int, dice: Dice) -> None:
    """Replace a subtree by a random one, or change one node."""
    at = dice.below(len(tree))
    if dice.random() < 0.5:
        old = tree.searchSubtree(at)
        room = limit - len(tree) + old.stop - old.start
        _graft(tree, old, random_tree(language, dice.below(3), max(room, 1), dice), limit)
    elif is_constant(tree[at]):
        tree[at] = constant(wrap(tree[at].value + (1 if dice.random() < 0.5 else -1)))
    else:
        dice.deap(gp.mutNodeReplacement)(tree, language.pset)


def _graft(tree: gp.PrimitiveTree, old: slice, new: list[Node], limit: int) -> None:
    if len(tree) - (old.stop - old.start) + len(new) <= limit:
        list.__setitem__(tree, old, new)  # whole subtrees need none of PrimitiveTree's checks
