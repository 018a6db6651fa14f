"""One memoised walker over an expression, and the number systems that it computes in."""
