"""The trusted checker. It never searches, and it alone can say `proved`.

In reading order: coefficients, polynomials, theory, rules, expressions, reading, witness, replay, premises.
"""

from lemmata.kernel import certificates
from lemmata.kernel.errors import Rejected
from lemmata.kernel.premises import verify_all
from lemmata.kernel.verifier import is_premise, verify

__all__ = ["Rejected", "certificates", "is_premise", "verify", "verify_all"]
