"""Posteriors, marginals and densities of expressions at a point."""
