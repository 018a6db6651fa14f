"""What the structure of a formula shows: bounds on its moments, and what it is a function of."""
