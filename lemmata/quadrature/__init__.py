"""Integrals and series in one variable, to any number of digits."""
