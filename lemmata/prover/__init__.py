"""The search for certificates. Nothing here is trusted: the kernel checks what it finds."""

from lemmata.prover.search import prove
from lemmata.prover.side_conditions import assumptions, implies

__all__ = ["assumptions", "implies", "prove"]
