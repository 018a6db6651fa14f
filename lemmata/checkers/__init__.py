"""One file or folder a method, from a `Problem` to a `Verdict`, or to None if it does not apply."""
