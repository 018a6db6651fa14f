"""The base of our SymPy nodes, and traversals that visit a shared subtree once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import ClassVar, Self, TypeVar
from weakref import WeakValueDictionary

from sympy import Basic

from lemmata.language.errors import MAX_DEPTH, MAX_NODES, StatementError
from lemmata.language.printing import Printable
from lemmata.language.scalars import Scalar
from lemmata.language.traits import NodeTraits

NodeT = TypeVar("NodeT")
#: Each concrete node class, by its serial tag.
NODE_TYPES: dict[str, type[Node]] = {}
_INTERNED_NODES: WeakValueDictionary[tuple[type, tuple[Basic, ...]], Node] = WeakValueDictionary()
_INTERN_LOCK = threading.RLock()


class Node(Printable, Basic):
    """An immutable node that keeps its arguments as given. A class with a `serial_tag` is concrete.

    Equal nodes are one object, so hashing and comparing cost nothing however much a tree shares.
    """

    #: Stored in certificates, so it never changes.
    serial_tag: ClassVar[str]
    #: The attributes that hold the arguments. A last name with a leading star takes all that remain.
    field_names: ClassVar[tuple[str, ...]]
    traits: NodeTraits
    #: What a concrete class has to declare or inherit.
    required_attributes: ClassVar[tuple[str, ...]] = ("field_names", "notation", "traits")
    depth: int
    _iterable = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # Rules are written for one class, and would be wrong for a subclass with another meaning.
        if concrete := [base.__name__ for base in cls.__mro__[1:] if "serial_tag" in vars(base)]:
            raise TypeError(f"{cls.__name__} cannot extend the concrete node class {concrete[0]}")
        if "serial_tag" not in vars(cls):
            return
        if missing := [name for name in cls.required_attributes if not hasattr(cls, name)]:
            raise TypeError(f"the node class {cls.__name__} does not declare {', '.join(missing)}")
        # A file that is executed twice defines its classes twice.
        if NODE_TYPES.get(cls.serial_tag, cls).__qualname__ != cls.__qualname__:
            raise TypeError(
                f"serial_tag={cls.serial_tag!r} is taken by {NODE_TYPES[cls.serial_tag].__name__}"
            )
        NODE_TYPES[cls.serial_tag] = cls

    def __new__(cls, *args: Basic) -> Self:
        self = _INTERNED_NODES.get((cls, args))
        if self is None:
            self = Basic.__new__(cls, *args)
            self.depth = 1 + max(map(get_depth, args), default=0)
            if self.depth > MAX_DEPTH:
                raise StatementError(f"an expression may be nested {MAX_DEPTH} deep at most")
            self._bind_fields()
            self._initialize()
            with _INTERN_LOCK:
                self = _INTERNED_NODES.setdefault((cls, args), self)
        return self  # type: ignore[return-value]

    @classmethod
    def from_args(cls, *args: Basic) -> Self:
        """Builds a node from its `args`, whatever signature its class offers to authors."""
        return Node.__new__(cls, *args)

    def _bind_fields(self) -> None:
        if "serial_tag" not in vars(type(self)):
            raise TypeError(f"the node class {type(self).__name__} does not declare serial_tag")
        names, values = list(self.field_names), list(self.args)
        if names[-1].startswith("*"):
            names[-1], values[len(names) - 1 :] = names[-1][1:], [self.args[len(names) - 1 :]]
        if len(names) != len(values):
            raise StatementError(
                f"{self.serial_tag} takes ({', '.join(names)}), not {len(self.args)} arguments"
            )
        self.__dict__.update(zip(names, values, strict=True))

    def _initialize(self) -> None:
        """Validates the arguments, and computes what follows from them."""

    __hash__ = object.__hash__
    __eq__ = object.__eq__
    __ne__ = object.__ne__

    # SymPy orders terms by class name. Certificates depend on that order, so it has to survive a rename.
    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        return 5, 0, cls.serial_tag

    def compare(self, other: Basic) -> int:
        if isinstance(other, Node) and other.serial_tag != self.serial_tag:
            return 1 if self.serial_tag > other.serial_tag else -1
        return int(super().compare(other))

    @property
    def free_symbols(self) -> set[Basic]:
        return set(self.symbols)

    @cached_property
    def symbols(self) -> frozenset[Basic]:
        """Every size, scalar, matrix and random symbol that the node depends on."""
        return frozenset().union(*map(get_symbols, self.args))

    def doit(self, **hints: object) -> Self:
        return self


def get_depth(expr: Basic) -> int:
    return expr.depth if isinstance(expr, Node) else 1 + max(map(get_depth, expr.args), default=0)


def get_symbols(expr: Basic) -> frozenset[Basic]:
    return expr.symbols if isinstance(expr, Node) else frozenset(expr.free_symbols)


def walk_tree(*roots: Basic, stop: type | tuple[type, ...] = ()) -> Iterator[Basic]:
    """Each distinct subexpression once, children first. Instances of `stop` are not entered."""
    visited: set[Basic] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        expr, is_expanded = stack.pop()
        if is_expanded:
            yield expr
        elif expr not in visited:
            visited.add(expr)
            stack.append((expr, True))
            if not isinstance(expr, stop):
                children = (expr.above,) if isinstance(expr, Scalar) else expr.args
                stack.extend((child, False) for child in reversed(children))


def require_node_limit(*roots: Basic) -> None:
    counts = accumulate(max(1, len(node.args) - 1) for node in walk_tree(*roots))
    if any(count > MAX_NODES for count in counts):
        raise StatementError(f"a statement may have {MAX_NODES:,} nodes at most")


def find_nodes(node_type: type[NodeT] | tuple[type[NodeT], ...], *roots: Basic) -> list[NodeT]:
    """The distinct subexpressions of a type, each after those that it contains."""
    return [expr for expr in walk_tree(*roots) if isinstance(expr, node_type)]


def apply_plainly(function: Callable[..., Basic], args: Sequence[Basic]) -> Basic:
    return function(*args)


def rewrite_tree(
    expr: Basic,
    rule: Callable[[Basic], Basic],
    fixed: Mapping[Basic, Basic] | None = None,
    apply: Callable[[Callable[..., Basic], Sequence[Basic]], Basic] = apply_plainly,
) -> Basic:
    """Rebuilds from the leaves up with `apply`, passing each node through `rule`. `fixed` overrides both."""
    results = dict(fixed or {})

    def visit_node(node: Basic) -> Basic:
        if node not in results:
            args = tuple(map(visit_node, node.args))
            results[node] = rule(node if args == node.args else apply(node.func, args))
        return results[node]

    return visit_node(expr)


def replace_nodes(expr: Basic, replacements: Mapping[Basic, Basic]) -> Basic:
    return rewrite_tree(expr, lambda node: node, replacements)
