"""Gathers the claims that a file makes as it runs. The plugin needs this before it needs SymPy."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

ClaimT = TypeVar("ClaimT")

#: The claims made outside any `collect_claims()`, such as on import before pytest has loaded the plugin.
#: The items are `Claim`s, whose module imports this one.
uncollected_claims: list[Any] = []
_collectors = [uncollected_claims]


@contextmanager
def collect_claims() -> Iterator[list[Any]]:
    _collectors.append([])
    try:
        yield _collectors[-1]
    finally:
        _collectors.pop()


def record_claim(claim: ClaimT) -> ClaimT:
    _collectors[-1].append(claim)
    return claim
