"""Wong & Clarke (2004): when the weights are consistent.

The results are about all sequences of designs. Each is stated so that it holds for all that meet its
hypotheses, and is checked on every design of this file that does, at any σ, priors and true coefficients.
"""

from sympy import Max, Min, exp, log, oo, sqrt

import lemmata as lm
from lemmata.models.weights import (
    BALANCED,
    BOUNDED,
    HIDDEN,
    ROOT,
    SLOW,
    UNEVEN,
    D,
    G,
    H,
    N,
    NonNested,
    extra,
    j,
    k,
    log_ratio,
    posterior_weights,
    prescribed,
    prior_j,
    prior_k,
    shared,
    sigma,
    squared_norm,
    terms_of_22,
)

along = {N: oo}
largest, least = lm.eigmax(G.T * G), lm.eigmin(G.T * G)
k_is_true = [extra.beta.T * extra.beta > 0]
#: The constant of (6) and (11). A bound holds for some R just if it holds for some R above 10.
R = lm.scalar("R", above=10)
#: A hypothesis cannot be a limit, so where (5) is one it is given a rate, which is slower than any power.
condition_5, condition_6 = largest >= log(N), largest <= R * least
#: The setting of the proof of sufficiency in Theorem 2.1 (ii).
sufficient = [*k_is_true, condition_5, condition_6]

CANCEL = {extra.beta: lm.blocks([[1], [-1]])}
#: G'G grows as n.
LINEAR = {label: BALANCED[label] for label in ("one added predictor", "two added predictors")} | {
    "correlated predictors": prescribed({shared: [[ROOT, 0]], extra: [[ROOT, ROOT]]}),
    "a predictor that outgrows another": prescribed({shared: [[ROOT, 0]], extra: [[N, 0]]}),
}
#: The designs that meet (5) and (6), those that meet (5) alone, and one that meets neither.
BOTH = BALANCED | LINEAR
ONLY_5 = UNEVEN | HIDDEN
ONLY_5["the effect is on a predictor that dies out"] = prescribed(
    {shared: [[ROOT, 0, 0]], extra: [[0, ROOT, 0], [0, 0, 1]]}
) | {extra.beta: lm.blocks([[0], [1]])}
NEITHER = {
    "effects that cancel, and die out": prescribed({shared: [[ROOT, 0]], extra: [[0, 1], [0, 1]]}) | CANCEL
}
EVERY = BOTH | ONLY_5 | BOUNDED | NEITHER


def weights(S):
    both = posterior_weights([j, k], S, [prior_j, prior_k])
    return lm.define(r"\alpha_j", both[0]), lm.define(r"\alpha_k", both[1])


def tends(expr, to):
    return lm.converges(expr, to, along=along)


def diverges_only_if(premise, conclusion):
    """If `premise` tends to ∞, so does `conclusion`. That is, it does just if the lesser of the two does."""
    return lm.iff(tends(premise, oo), tends(Min(premise, conclusion), oo))


def log_odds(true, rival):
    """It tends to ∞ exactly if the true model's weight tends to 1, and is the clearer where that is slow."""
    name = rf"\log(\alpha_{true.label} / \alpha_{rival.label})"
    prior = {"j": prior_j, "k": prior_k}
    return lm.define(name, log(prior[true.label] / prior[rival.label]) + log_ratio(true, rival, true.S_true))


alpha_k = weights(k.S_true)[1]

# ---------------------------------------------------------------- the marginal laws

S_mixed = k.statistic(k.Y_mixed)

lm.claim("wong2004:eq-1", lm.distributed(k.Y_mixed, lm.Normal(mean=k.nu, rowcov=k.Psi, colcov=1)))
lm.claim("wong2004:eq-3", lm.distributed(S_mixed, lm.Normal(mean=k.mu, rowcov=k.Sigma, colcov=1)))
lm.claim("wong2004:eq-3/density", lm.equal(log(lm.density(S_mixed)), k.log_marginal(S_mixed)))

# ---------------------------------------------------------------- Lemma 3.3 and Theorem 2.1

lm.claim(
    "wong2004:lemma-3.3",
    lm.at_most(lm.eigmin(extra.Gamma) * largest, lm.eigmax(H), lm.eigmax(extra.Gamma) * largest),
)
lm.claim("wong2004:lemma-3.3/trace", lm.at_most(lm.eigmax(H), lm.trace(H), extra.p * lm.eigmax(H)))
lm.claim("wong2004:lemma-3.3/criterion", lm.iff(tends(largest, oo), tends(lm.trace(H), oo)), cases=EVERY)

lm.claim("wong2004:thm-2.1i", lm.iff(tends(log_odds(j, k), oo), tends(largest, oo)), cases=EVERY)
lm.claim("wong2004:thm-2.1ii-necessity", diverges_only_if(log_odds(k, j), largest), k_is_true, cases=EVERY)
lm.claim(
    "wong2004:thm-2.1ii-sufficiency",
    lm.iff(tends(alpha_k, 1), tends(largest, oo)),
    given=[*k_is_true, condition_6],
    cases=BOTH | BOUNDED,
)
lm.claim(
    "wong2004:thm-2.1ii-sufficiency/condition-6",
    lm.iff(tends(least, oo), tends(largest, oo)),
    given=[condition_6],
    cases=BOTH | BOUNDED,
)
# Without (6) the added effects may cancel in S, and then (5) discredits the true model.
lm.claim(
    "wong2004:thm-2.1ii-sufficiency/without-6",
    lm.iff(tends(alpha_k, 0), tends(largest, oo)),
    given=[*k_is_true, lm.equal(G * extra.beta, 0)],
    cases=HIDDEN | NEITHER,
)

# ---------------------------------------------------------------- rates

M = lm.define("M", exp(log_ratio(j, k, k.S_true)))
evidence = lm.define(r"{-2 \log M}", -2 * log_ratio(j, k, k.S_true))
first_term, second_term, cross_term = terms_of_22(j.beta - j.b)

lm.erratum(
    "wong2004:app-growth-rate",
    printed=lm.order(least**2 / lm.E(evidence), 1, along),
    corrected=lm.order(lm.E(evidence), least, along, sharp=True),
    given=sufficient,
    cases=BOTH,
    why="The mean of −2 log M grows as λ_min(G'G), not as its square. The variance is at most of that order "
    "too, far below its printed bound, so Chebyshev's inequality still gives Theorem 2.1(ii).",
)
lm.claim(
    "wong2004:app-growth-rate/variance", lm.order(lm.Var(evidence), largest, along), sufficient, cases=BOTH
)
lm.claim(
    "wong2004:app-growth-rate/chebyshev",
    tends(lm.Var(evidence) / lm.E(evidence) ** 2, 0),
    sufficient,
    cases=BOTH,
)
lm.erratum(
    "wong2004:app-growth-rate/dominant-term",
    printed=lm.order(cross_term / first_term, 1, along),
    corrected=tends(cross_term / second_term, 0),
    given=sufficient,
    cases=BOTH,
    why="It is the second term of (22), not the first, that dominates the third. The argument needs only "
    "that.",
)

lm.erratum(
    "wong2004:sec-1-conjecture-exponential-rate",
    printed=lm.order(log(weights(j.S_true)[1]), N, along, sharp=True),
    corrected=lm.order(weights(j.S_true)[1], N ** (-extra.p / 2), along, sharp=True),
    given=[sigma**2 * least >= N / R, sigma**2 * largest <= R * N],
    cases=LINEAR,
    why="The authors conjecture an exponential rate, and say that they have not studied it. The form shown "
    "as printed is what that implies where G'G grows as n. If the smaller model is true, the other's weight "
    "falls only as a power of n. If the larger is true, the conjecture holds.",
)
lm.claim(
    "wong2004:sec-1-conjecture-exponential-rate/larger-model",
    tends(evidence / squared_norm(extra.beta, G.T * G), 1),
    given=sufficient,
    cases=BOTH,
)

# The entropy of the weights is bounded, so its mean H(Θ | S) vanishes if it does so under each model.
for true in (j, k):
    entropy = -sum(alpha * log(alpha) for alpha in weights(true.statistic(true.Y_mixed)))
    lm.claim(
        f"wong2004:sec-1-entropy/model-{true.label}",
        lm.iff(tends(entropy, 0), tends(largest, oo)),
        cases=EVERY,
    )

# ---------------------------------------------------------------- the true model is not discredited

lm.claim(
    "wong2004:app-never-discredited-i",
    lm.order(1 / lm.define("M", exp(log_ratio(j, k, j.S_true))), 1, along),
    cases=EVERY,
)

lm.erratum(
    "wong2004:app-never-discredited-ii",
    printed=lm.order(M, 1, along),
    corrected=lm.order(M, sqrt(D), along),
    given=k_is_true,
    cases=EVERY,
    why="If the added coefficients cancel in S, the smaller model fits as well as the true one, and M grows "
    "as the root of D = |Σ_k| / |Σ_j|. The remark holds under (6).",
)
lm.claim(
    "wong2004:app-never-discredited-ii/under-6",
    lm.order(M, 1, along),
    given=[*k_is_true, condition_6],
    cases=BOTH | BOUNDED,
)

# ---------------------------------------------------------------- Corollary 2.1
# By (12), twice the log odds on k are log |Σ_f|/|Σ_k| − log |Σ_f|/|Σ_j| + ‖G_‡ β̃_k‖² + O_P(1 + ‖G_‡ β̃_k‖).
# The first term diverges with G_†, and under (6) for G_‡ the third outweighs the second.

non = NonNested
S_non = non.k.S_true
alpha_non = lm.define(r"\alpha_k", posterior_weights([non.j, non.k], S_non, [prior_j, prior_k])[1])
odds_on_k = log_odds(non.k, non.j)
star, dagger, beyond_j = (lm.eigmax(g.T * g) for g in (non.G_star, non.G_dagger, non.G_beyond_j))
non_k_is_true = [non.only_k.beta.T * non.only_k.beta > 0]
condition_11 = dagger <= R * lm.eigmin(non.G_dagger.T * non.G_dagger)
condition_6_beyond_j = beyond_j <= R * lm.eigmin(non.G_beyond_j.T * non.G_beyond_j)


def rivals(only_j, only_k):
    return prescribed({non.common: [[ROOT, 0, 0]], non.only_j: only_j, non.only_k: only_k})


even = (1 + (-1) ** N) / 2
#: (10) fails, since G_† is bounded for even n.
WITHOUT_10 = {
    "they take turns": rivals([[0, (1 - even) * ROOT, 0]], [[0, 0, even * ROOT]]),
    "neither grows": rivals([[0, 1, 0]], [[0, 0, 1]]),
    "only k's grows": rivals([[0, 1, 0]], [[0, 0, ROOT]]),
    "S cannot tell them apart": rivals([[0, ROOT, 0]], [[0, ROOT, 0]]),
}
#: Model k has one predictor of its own, so G_‡ meets (6).
ONE_EFFECT = WITHOUT_10 | {
    "both grow": rivals([[0, ROOT, 0]], [[0, 0, ROOT]]),
    "only j's grows": rivals([[0, ROOT, 0]], [[0, 0, 1]]),
}
RIVALS = ONE_EFFECT | {
    "k's effects cancel": rivals([[0, SLOW, 0]], [[0, 0, ROOT], [0, 0, ROOT]])
    | {non.only_k.beta: lm.blocks([[1], [-1]])}
}

lm.erratum(
    "wong2004:cor-2.1-necessity",
    printed=diverges_only_if(odds_on_k, star),
    corrected=diverges_only_if(odds_on_k, Max(star, dagger)),
    given=[*non_k_is_true, even * dagger <= R],
    cases=WITHOUT_10,
    why="The corollary says that α_k → 1 needs (9) or (10). The form shown as printed is what that implies "
    "where (10) fails: α_k → 1 needs (9). If U shows one model's own predictor at even n and the other's at "
    "odd n, neither holds, yet α_k → 1. What is necessary, for any design, is that the larger of the two "
    "eigenvalues diverges.",
)
lm.claim(
    "wong2004:cor-2.1-necessity/any-design",
    diverges_only_if(odds_on_k, Max(star, dagger)),
    given=non_k_is_true,
    cases=RIVALS,
)
lm.erratum(
    "wong2004:cor-2.1-sufficiency",
    printed=diverges_only_if(star, odds_on_k),
    corrected=lm.iff(tends(alpha_non, 1), tends(Max(beyond_j, dagger), oo)),
    given=non_k_is_true,
    needs=[condition_6_beyond_j],
    cases=ONE_EFFECT,
    why="The form shown as printed says that (9) gives α_k → 1. But (9) holds if the two models' own "
    "predictors coincide in S, where no data can separate them. G_* has to be replaced by G_‡, which is "
    "built on Σ_j, and (6) assumed of that.",
)
lm.erratum(
    "wong2004:cor-2.1-sufficiency/second-branch",
    printed=diverges_only_if(dagger, odds_on_k),
    corrected=lm.iff(tends(dagger, oo), tends(log_ratio(non.k, non.f, S_non), oo)),
    given=[*non_k_is_true, condition_11],
    cases=RIVALS,
    why="The form shown as printed says that (10) with (11) gives α_k → 1. But (10) governs only m_k/m_f, "
    "and m_f/m_j falls faster if k's own effects cancel in S. The bound on the ratio of eigenvalues is "
    "needed for the true model's own predictors, not for its rival's.",
)
lm.claim(
    "wong2004:cor-2.1-sufficiency/one-side",
    diverges_only_if(dagger, odds_on_k),
    given=[*non_k_is_true, condition_6_beyond_j],
    cases=ONE_EFFECT,
)
lm.claim(
    "wong2004:cor-2.1-sufficiency/condition-10",
    lm.iff(tends(dagger, oo), tends(lm.det(non.f.Sigma) / lm.det(non.k.Sigma), oo)),
    cases=RIVALS,
)

# ---------------------------------------------------------------- Corollary 2.2

others = [non.c, non.j, non.f]
ratios = [log_ratio(non.k, other, S_non) for other in others]
#: With equal prior weights. A weight that stops within exp(-200) of 1 shows only in its log odds.
odds_among_four = lm.define(r"\log(\alpha_k / (1 - \alpha_k))", -log(sum(exp(-ratio) for ratio in ratios)))

lm.claim(
    "wong2004:cor-2.2/pairs",
    lm.iff(tends(odds_among_four, oo), tends(Min(*ratios), oo)),
    given=non_k_is_true,
    cases=RIVALS,
)
lm.erratum(
    "wong2004:cor-2.2",
    printed=lm.iff(tends(alpha_k, 1), lm.order(least / largest, 1, along, sharp=True)),
    corrected=lm.iff(tends(alpha_k, 1), tends(evidence, oo)),
    given=[*k_is_true, condition_5],
    cases=ONLY_5 | BOTH,
    why="The form shown as printed is what the corollary implies for two nested models that meet (5): "
    "α_k → 1 just if (6) holds. But eigenvalues that grow at two rates give consistency too. What holds is "
    "that α_k → 1 exactly if each ratio m_k/m_i diverges.",
)
