"""Fang (1995), chapters 4 and 5: the conjugate posteriors."""

import lemmata as lm
from lemmata.models import discrimination, regression

# Lemma 4.1, for r groups with any design and any H
n, r, p, delta = discrimination.N, discrimination.r, discrimination.p, discrimination.delta
Gamma, m, H = lm.matrix(r"\Gamma", n, r), discrimination.general.m, discrimination.general.H
Sigma = discrimination.Sigma
mu = lm.random(r"\mu", lm.Normal(mean=m, rowcov=H, colcov=Sigma))
X = lm.random("X", lm.Normal(mean=Gamma * mu, rowcov=lm.eye(n), colcov=Sigma))
posterior = discrimination.Discriminants(X, Gamma, m, H, discrimination.general.alpha)
lm.claim(
    "fang1995:lemma-4.1/mean",
    lm.distributed(mu, lm.Normal(mean=posterior.ms, rowcov=posterior.Hs, colcov=Sigma), on=[Sigma, X]),
    require="computed",
)
lm.claim(
    "fang1995:lemma-4.1/covariance",
    lm.distributed(Sigma, lm.InverseWishart(delta=posterior.deltas, scale=posterior.Qs), on=X),
    require="computed",
)

# Section 5.1
sample = regression.hierarchy
lm.claim(
    "fang1995:sec-5.1-posterior-sigma",
    lm.distributed(
        regression.Sigma,
        lm.InverseWishart(delta=regression.delta + regression.n, scale=sample.Qs),
        on=[sample.Y, sample.X],
    ),
    require="computed",
)
