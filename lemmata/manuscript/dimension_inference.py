"""The sizes that an author leaves out, as in I and 0: found from the shapes around them, or tried in turn."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import sympy
from sympy import Expr

from lemmata.language.errors import StatementError
from lemmata.language.scalars import Dim
from lemmata.manuscript.errors import Mistake, Unread

Built = TypeVar("Built")
MAX_OPEN, MAX_TRIES = 200, 64


class Learnt(Exception):
    """A size was found, so what has been built with its stand-in has to be built again."""


class _Stuck(Exception):
    """Two sizes may be equal in several ways."""


@dataclass
class Sizes:
    known: dict[Expr, Expr] = field(default_factory=dict)
    #: The stand-ins that were met and are not known, each with what it is the size of.
    open: dict[Expr, str] = field(default_factory=dict)
    #: The sizes that nothing fixed, so that we chose them.
    chosen: dict[Expr, tuple[str, Expr]] = field(default_factory=dict)

    def unknown(self, key: str, of: str) -> Expr:
        """The size for one place in a formula, or a stand-in for it."""
        found = self.known.get(Dim("?" + key), Dim("?" + key))
        for stand_in in stand_ins(found):
            self.open.setdefault(stand_in, of)
        return found

    def fit(self, left: Expr, right: Expr) -> None:
        """Learns from two sizes that have to be equal. If they cannot be, the language says so next."""
        if left == right or not stand_ins(left) + stand_ins(right):
            return
        gap = sympy.expand(left - right)
        for stand_in in stand_ins(gap):
            slope = gap.diff(stand_in)
            value = stand_in - slope * gap if slope in (1, -1) else sympy.cancel(stand_in - gap / slope)
            if not value.has(stand_in) and value.is_integer and not value.is_nonpositive:
                self.learn(stand_in, value)
                raise Learnt
        if stand_ins(gap):
            raise _Stuck

    def learn(self, stand_in: Expr, value: Expr) -> None:
        changed = {
            key: sympy.expand(old.xreplace({stand_in: value}))
            for key, old in self.known.items()
            if old.has(stand_in)
        }
        self.known = {**self.known, **changed, stand_in: value}

    def settle(self, build: Callable[[Sizes], Built]) -> Built | None:
        """Builds until nothing more is learnt. None if a choice is needed first."""
        for _ in range(MAX_OPEN):
            self.open = {}
            try:
                return build(self)
            except Learnt:
                continue
            except _Stuck:
                return None
        raise Unread(f"more than {MAX_OPEN} sizes are left out")


def stand_ins(size: Expr) -> list[Expr]:
    return sorted((symbol for symbol in size.free_symbols if symbol.name[0] == "?"), key=str, reverse=True)


def readings(
    build: Callable[[Sizes], Built], choices: Callable[[], Sequence[Expr]], known: dict[Expr, Expr]
) -> list[tuple[Built, Sizes]]:
    """What is built with each way to fill in the sizes: one, unless the shapes leave some open."""
    tries = 0

    def search(sizes: Sizes) -> Iterator[tuple[Any, Sizes]]:
        nonlocal tries
        if (tries := tries + 1) > MAX_TRIES:
            raise Unread("too many of its I and 0 have no size that the shapes fix; give them subscripts")
        try:
            built = sizes.settle(build)
        except (Mistake, StatementError):
            if sizes.chosen:
                return
            raise
        if not sizes.open:
            yield built, sizes
            return
        stand_in, of = next(iter(sizes.open.items()))
        for choice in [sympy.S.One] * (of == "0") + list(choices()):
            branch = Sizes(sizes.known, chosen={**sizes.chosen, stand_in: (of, choice)})
            branch.learn(stand_in, choice)
            yield from search(branch)

    found = list(search(Sizes(known)))
    if not found:
        raise Mistake("no size for its I or 0 makes the shapes fit")
    return found
