"""What each name means at one place in a manuscript. A scope never changes, so a step can keep its own."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sympy import Basic

from lemmata.language.matrices import Entry, unwrap_scalar
from lemmata.language.node import get_symbols
from lemmata.language.scalars import Dim
from lemmata.language.substitution import substitute

#: What follows a function's name in a scope, so that R and R(b) can be two things.
CALL = "()"


@dataclass(frozen=True)
class Meaning:
    #: The names that its definition mentions.
    uses: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Value(Meaning):
    expr: Any = None
    #: The line that defines it; 0 if it is declared.
    line: int = 0


@dataclass(frozen=True)
class Template(Meaning):
    """A function, or a name such as R = λI whose size comes from where it is used."""

    parameters: tuple[str, ...] = ()
    tree: Any = None
    scope: Any = None


@dataclass(frozen=True)
class Opaque(Meaning):
    """A name whose definition was not read."""

    why: str = ""


@dataclass(frozen=True, eq=False)
class Scope:
    names: Mapping[str, Meaning] = field(default_factory=dict)
    #: Each hypothesis with the names that it mentions.
    given: tuple[tuple[Basic, frozenset[str]], ...] = ()

    def value(self, name: str) -> Any:
        meaning = self.names.get(name)
        return meaning.expr if isinstance(meaning, Value) else None

    def is_new(self, name: str) -> bool:
        return name not in self.names or isinstance(self.names[name], Opaque)

    def binding(self, name: str, meaning: Meaning) -> Scope:
        return replace(self, names={**self.names, name: meaning})

    def assuming(self, hypothesis: Basic, uses: Iterable[str]) -> Scope:
        return replace(self, given=(*self.given, (hypothesis, frozenset(uses))))

    def forgetting(self, name: str) -> Scope:
        """Without the name, and without each definition and hypothesis that rests on it."""
        if name not in self.names and name + CALL not in self.names:
            return self
        gone = self.resting_on({name, name + CALL})
        return Scope(
            {key: meaning for key, meaning in self.names.items() if key not in gone},
            tuple(pair for pair in self.given if gone.isdisjoint(pair[1])),
        )

    def replacing(self, name: str, old: Basic, new: Basic) -> Scope:
        """With `new` in the place of `old`, which the name stood for, in all that rests on it."""

        def changed(meaning: Meaning) -> Meaning:
            if isinstance(meaning, Template):
                return replace(meaning, scope=meaning.scope.replacing(name, old, new))
            if isinstance(meaning, Value):
                return replace(meaning, expr=put(meaning.expr, old, new))
            return meaning

        resting = set(self.names) if isinstance(old, Dim) else self.resting_on({name})
        return Scope(
            {key: changed(meaning) if key in resting else meaning for key, meaning in self.names.items()},
            tuple((put(each, old, new) if uses & resting else each, uses) for each, uses in self.given),
        )

    def hypotheses(self, statement: Basic, conditions: Iterable[Basic] = ()) -> list[Basic]:
        """Its own and the `conditions` that bear on the statement, directly or through each other."""
        given = [*(hypothesis for hypothesis, _ in self.given), *conditions]
        reached, taken = set(get_symbols(statement)), set[Basic]()
        while more := {each for each in given if not _links(each) or _links(each) & reached} - taken:
            taken |= more
            reached.update(*map(get_symbols, more))
        return [each for each in given if each in taken]

    def resting_on(self, names: set[str]) -> set[str]:
        """These names, and each whose definition leads to one of them."""
        while more := {key for key, each in self.names.items() if key not in names and each.uses & names}:
            names = names | more
        return names


def put(expr: Basic, old: Basic, new: Basic) -> Any:
    changed = substitute(expr, {old: new})
    return unwrap_scalar(changed.args[0]) if isinstance(changed, Entry) else changed


def _links(hypothesis: Basic) -> frozenset[Basic]:
    """Two matrices have nothing to do with each other for sharing a size."""
    found = get_symbols(hypothesis)
    return frozenset(symbol for symbol in found if not isinstance(symbol, Dim)) or found
