"""Expectations, integrals and series to any number of digits: the walker's `integrate` hook."""

from lemmata.moments.integrator import Integration

__all__ = ["Integration", "integrator"]

#: `integrator(facts)` is a hook that may take conditional laws from the facts.
integrator = Integration
