"""The models of the sources, one file each, written in the public language."""
