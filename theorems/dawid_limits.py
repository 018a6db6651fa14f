"""Dawid & Fang (1992): whether infinitely many variables discriminate perfectly between two normal groups.

The scale is κI. The means differ in one variable, by enough to give a bounded distance, or in all of them.
Limits of odds are stated on their logarithms where the limit is a law. Almost sure limits are tested in
probability only, and their scope says so.
"""

from sympy import S, exp, log, oo, sqrt

import lemmata as lm
from lemmata.models.discrimination import (
    Q,
    Sigma,
    c,
    delta,
    gamma,
    h_1,
    h_2,
    hierarchy,
    log_likelihood_ratio,
    m_1,
    m_2,
    mu,
    n_1,
    n_2,
    p,
)

kappa, shift = lm.scalar(r"\kappa", above=0), lm.scalar("s")
prior_odds = lm.scalar(r"\pi_2/\pi_1", above=0)
gamma_inf, step = lm.scalar(r"\gamma_\infty", above=0), lm.scalar("b", above=0)
first, difference = lm.eye(p)[:, 0], lm.matrix("e", p, 1)
z = lm.random("z", lm.Normal(mean=0, rowcov=1, colcov=1))

scale = {p: oo, Q: kappa * lm.eye(p), m_1: shift * first + sqrt(kappa) * difference, m_2: shift * first}
ZERO = {"equal means": {difference: 0, gamma_inf: 0}}
BOUNDED = {"bounded distance": {difference: sqrt(gamma_inf * (1 - 1 / p)) * first}}
UNBOUNDED = {"distance of order p": {difference: step * lm.ones(p, 1)}}
SLOWLY_UNBOUNDED = {"distance of order √p": {difference: step * p ** -S("1/4") * lm.ones(p, 1)}}
diverges = lm.converges(gamma, oo, scale)


def claim_almost_sure_limit(id, expr, to, cases):
    statement = lm.converges(expr, to, scale, "almost surely")
    lm.claim(f"dawid1992:{id}", statement, cases=cases, scope="consequence")


def discriminates_perfectly(log_odds_in_group_1, log_odds_in_group_2):
    """The odds on the wrong group tend to 0, whichever group the case is from."""
    return lm.converges(lm.blocks([[exp(log_odds_in_group_1), exp(-log_odds_in_group_2)]]), 0, scale)


# ---------------------------------------------------------------- 2. Known means m_i and covariance Q


def known_log_odds(x, mean_1=m_1, mean_2=m_2, covariance=Q):
    """The logarithm of (2.2)."""
    S_1, S_2 = ((x - mean).T * covariance**-1 * (x - mean) for mean in (mean_1, mean_2))
    return log(prior_odds) - (S_2 - S_1) / 2


# Here γ_p is the Mahalanobis distance λ_p.
known = [lm.random(f"X_{i}", lm.Normal(mean=mean, rowcov=Q, colcov=1)) for i, mean in ((1, m_1), (2, m_2))]
for number, x, mean, sign, end in (("2.3", known[0], m_1, -1, 0), ("2.4", known[1], m_2, 1, oo)):
    odds = exp(known_log_odds(x))
    law = lm.Normal(mean=log(prior_odds) + sign * gamma_inf / 2, rowcov=gamma_inf, colcov=1)
    lm.claim(f"dawid1992:eq-{number}/law", lm.converges(known_log_odds(x), law, scale), cases=BOUNDED)
    limit = prior_odds * exp(sign * gamma_inf / 2 - sqrt(gamma_inf / kappa) * (x - mean)[0])
    claim_almost_sure_limit(f"eq-{number}/finite", odds, limit, BOUNDED)
    claim_almost_sure_limit(f"eq-{number}/infinite", odds, end, UNBOUNDED)

lm.claim(
    "dawid1992:sec-2-criterion",
    lm.iff(discriminates_perfectly(*map(known_log_odds, known)), diverges),
    cases=ZERO | BOUNDED | SLOWLY_UNBOUNDED,
)

# ---------------------------------------------------------------- 3. The prior expects λ_p to diverge

spread = 1 / h_1 + 1 / h_2
noise = lm.random("N", lm.Normal(mean=0, rowcov=lm.eye(p), colcov=1))
chi_square = lm.random(r"\chi^2", lm.Wishart(nu=delta + p - 1, scale=1))
standardised = sqrt(gamma * chi_square) * first + sqrt(spread) * noise
lambda_p = lm.define(r"\lambda_p", standardised.T * standardised)
between = (mu[0, :] - mu[1, :]).T
lm.claim(
    "dawid1992:sec-3-lambda-diverges/representation",
    lm.distributed(between.T * Sigma**-1 * between, lambda_p),
)
claim_almost_sure_limit("sec-3-lambda-diverges", lambda_p, oo, ZERO | BOUNDED | UNBOUNDED)

# α_3p is γ_p times this chi-square, and γ_p is held at its limit.
apart = lm.scalar(r"\gamma")
lm.erratum(
    "dawid1992:sec-3-lambda-parts/third-diverges",
    printed=lm.converges(apart * chi_square, oo, along={p: oo}),
    given=[apart >= 0],
    needs=[apart > 0],
    why="The third part of λ_p is said to diverge, but it is 0 if the two prior means agree. The first part "
    "diverges in any case, and so does λ_p.",
    scope="instances",
)

# With m_1 = m_2, the law of λ_p given Σ depends only on the rank of Σ, which is that of K.
ridge = lm.scalar(r"\epsilon")
K = lm.define("K", lm.ones(p, p) + ridge * lm.eye(p))
drawn_difference = lm.random("d", lm.Normal(mean=0, rowcov=K, colcov=spread))
lm.erratum(
    "dawid1992:sec-3-lambda-diverges/definite",
    printed=lm.converges(drawn_difference.T * lm.pinv(K) * drawn_difference, oo, along={p: oo}),
    given=[ridge >= 0],
    needs=[lm.less(0, K)],
    why="The prior asks only that each K_p be non-negative definite, but if its rank stays bounded then so "
    "does λ_p. The conclusion holds for positive definite K_p, which the argument already inverts.",
    scope="instances",
)

# ---------------------------------------------------------------- 4. Unknown parameters

k_1, k_2 = lm.define("k_1", 1 + 1 / h_1), lm.define("k_2", 1 + 1 / h_2)

# (4.6), given Λ
mixing = lm.scalar(r"\Lambda", above=0)
A = lm.define("A_p", Q**-S.Half * (m_1 - m_2) / sqrt(k_1))
U = lm.define("U_p", (2 * A.T * noise / sqrt(mixing) + A.T * A / mixing) / (noise.T * noise / p))
T = lm.define("T_p", sqrt(mixing) * noise)
ratio = (k_2 + k_1 * (T + A).T * (T + A)) / (k_1 * (1 + T.T * T))
lm.claim("dawid1992:eq-4.5/U", lm.equal((T + A).T * (T + A) / (T.T * T), 1 + U / p))
# The ratio is raised to a power of order p, so its approximation has to be right to o(1 / p).
neglected = p * (ratio - (1 + U / p))
lm.erratum(
    "dawid1992:eq-4.5/approximation",
    printed=lm.converges(neglected, 0, scale),
    corrected=lm.converges(neglected, (k_2 - k_1) / (k_1 * mixing), scale),
    why="(4.5) is offered as an approximation, but what it leaves out is of the same order 1/p as what it "
    "keeps, unless k_1 = k_2. So (4.8) and (5.19) lack a factor. The criterion for perfect discrimination "
    "is unaffected.",
    cases=BOUNDED,
)

v = gamma_inf / (k_1 * mixing)
lm.claim(
    "dawid1992:eq-4.7/finite",
    lm.converges(U, lm.Normal(mean=v, rowcov=4 * v, colcov=1), scale),
    cases=BOUNDED,
)
lm.claim("dawid1992:eq-4.7/infinite", lm.converges(U, oo, scale), cases=UNBOUNDED)


def limiting_log_odds(degrees, own, other, distance, corrected=True):
    """The limit of the log likelihood ratio against a case's own group, in (4.8) and (5.19)."""
    precision = lm.random(r"\Lambda^{-1}", lm.Wishart(nu=degrees, scale=1))
    variance = distance * precision / own
    printed = degrees / 2 * log(other / own) - variance / 2 + sqrt(variance) * z
    return printed - (other - own) * precision / (2 * own) if corrected else printed


new = [lm.random(f"X^0_{i + 1}", lm.Normal(mean=mu[i, :].T, rowcov=Sigma, colcov=1)) for i in (0, 1)]
prior = [log(prior_odds) + log_likelihood_ratio(x, delta, Q, (m_1, k_1), (m_2, k_2)) for x in new]
lm.erratum(
    "dawid1992:eq-4.8",
    printed=lm.converges(
        prior[0], log(prior_odds) + limiting_log_odds(delta, k_1, k_2, gamma_inf, False), scale, "law"
    ),
    corrected=lm.converges(
        prior[0], log(prior_odds) + limiting_log_odds(delta, k_1, k_2, gamma_inf), scale, "law"
    ),
    why="The limit lacks the factor exp(-(k_2 - k_1) / (2 k_1 Λ)): (4.5) drops a term of order 1/p before a "
    "power of order p is taken. It is right as printed if h_1 = h_2, and the criterion γ_∞ = ∞ is "
    "unaffected.",
    cases=BOUNDED,
)
claim_almost_sure_limit("eq-4.8/infinite", exp(prior[0]), 0, UNBOUNDED)
lm.claim(
    "dawid1992:sec-4-criterion",
    lm.iff(discriminates_perfectly(*prior), diverges),
    cases=ZERO | BOUNDED | SLOWLY_UNBOUNDED,
)

# ---------------------------------------------------------------- 5. Training data

claim_almost_sure_limit("eq-5.17", hierarchy.gamma_B, gamma_inf + c, ZERO | BOUNDED)
claim_almost_sure_limit("eq-5.17/infinite", hierarchy.gamma_B, oo, UNBOUNDED)

predictive = [hierarchy.log_odds(x, prior_odds) for x in new]
degrees, ks_1, ks_2, gamma_star = hierarchy.deltas, hierarchy.ks_1, hierarchy.ks_2, gamma_inf + c
as_printed, in_group_1 = (
    log(prior_odds) + limiting_log_odds(degrees, ks_1, ks_2, gamma_star, corrected)
    for corrected in (False, True)
)
lm.erratum(
    "dawid1992:eq-5.19",
    printed=lm.converges(predictive[0], as_printed, scale, "law"),
    corrected=lm.converges(predictive[0], in_group_1, scale, "law"),
    why="It inherits the missing factor of (4.8), here exp(-(k_2* - k_1*) / (2 k_1* Λ*)), so it is right as "
    "printed only if n_1 + h_1 = n_2 + h_2. The limit is still finite, and the conclusions stand.",
    # k_1* and k_2* are both near 1, unless a group is small and its prior is vague.
    cases=BOUNDED | {"one vague case": {**ZERO["equal means"], n_1: 1, n_2: 4, h_1: S(1) / 20}},
)

# (5.20). With p first, the odds have the limit above. With n first, they have the odds for known parameters,
# whose logarithm is N(∓λ_p / 2, λ_p). The double limit is not claimed: its argument does not cover it.
in_group_2 = log(prior_odds) - limiting_log_odds(degrees, ks_2, ks_1, gamma_star)
lm.claim(
    "dawid1992:eq-5.20/variables-first",
    lm.converges(lm.blocks([[exp(in_group_1), exp(-in_group_2)]]), 0, along={n_1: oo, n_2: oo}),
    cases={"equal means": {gamma_inf: 0}, "bounded distance": {}},
)
lm.claim(
    "dawid1992:eq-5.20/cases-first",
    discriminates_perfectly(
        *(log(prior_odds) + sign * lambda_p / 2 + sqrt(lambda_p) * z for sign in (-1, 1))
    ),
    cases=ZERO | BOUNDED,
)

lm.claim(
    "dawid1992:sec-5.3-consistency",
    lm.converges(
        predictive[0],
        known_log_odds(new[0], mu[0, :].T, mu[1, :].T, Sigma),
        along={n_1: oo, n_2: 2 * n_1 + 1},
        mode="almost surely",
    ),
    scope=["instances", "consequence"],
)
