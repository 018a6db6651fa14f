"""The number systems: exact and multiprecision, intervals, batched doubles, and a diagonal plus low rank."""
