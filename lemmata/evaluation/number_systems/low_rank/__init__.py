"""Floats for a user's data, in which a large matrix is a diagonal plus low rank."""
