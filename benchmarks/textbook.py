"""Textbook identities and inequalities, each with a near miss where one is given. Model-labelled.

Each is written as text, so that a near miss can be given as the piece that changes.
"""
# ruff: noqa: E501

from __future__ import annotations

from typing import Any, NamedTuple

import sympy

import lemmata as lm

DEFINITE, SEMIDEFINITE = "positive definite", "positive semidefinite"
#: Each name, with its rows, columns and properties.
LETTERS = {
    "A B C D": ("n", "n"),
    "P Q R": ("n", "n", DEFINITE),
    "K L": ("n", "n", SEMIDEFINITE),
    "S T": ("n", "n", "symmetric"),
    "O": ("n", "n", "orthogonal"),
    "D1 D2": ("n", "n", "diagonal"),
    "U X Z": ("n", "p"),
    "F": ("n", "p", "full column rank"),
    "N": ("n", "p", "orthonormal columns"),
    "H V": ("p", "n"),
    "E": ("p", "p"),
    "G W": ("p", "p", DEFINITE),
    "Y": ("n", "q"),
    "M": ("p", "q"),
    "u v x y": ("n", 1),
    "b c z": ("p", 1),
}


class Case(NamedTuple):
    name: str
    true: str
    #: A piece of the true statement, and what makes it false.
    slip: tuple[str, str] | None = None
    given: str = ""

    @property
    def false(self) -> str | None:
        return None if self.slip is None else self.slip[1].join(self.true.rsplit(self.slip[0], 1))


def vocabulary() -> dict[str, Any]:
    sizes = dict(zip("npq", lm.dims("n p q"), strict=True))
    names = {
        name: getattr(lm, name)
        for name in lm.__all__
        if name.islower() and name not in ("evaluate", "sample")
    }
    names |= {name: getattr(sympy, name) for name in ("log", "exp", "sqrt", "pi", "Abs", "gamma")} | sizes
    for group, (rows, cols, *properties) in LETTERS.items():
        names |= {
            name: lm.matrix(name, sizes[rows], sizes.get(cols, cols), *properties) for name in group.split()
        }
    n, p = sizes["n"], sizes["p"]
    return names | {
        "s": lm.scalar("s", above=0),
        "t": lm.scalar("t", above=0),
        "a": lm.scalar("a"),
        "I": lm.eye(n),
        "J": lm.eye(p),
        "e": lm.ones(n, 1),
        "tr": lm.trace,
        "inv": lambda matrix: matrix**-1,
        "root": lambda matrix: matrix**sympy.S.Half,
        "hat": lambda design: design * (design.T * design) ** -1 * design.T,
        "form": lambda vector, weight: vector.T * weight * vector,
    }


def stated(text: str, given: str = "") -> tuple[Any, list[Any]]:
    """The statement and its hypotheses."""
    names = vocabulary()
    return eval(text, names), eval(f"[{given}]", names)


def kalman_updates(count: int) -> Any:
    """The covariance after this many updates is the inverse of the summed information."""
    names = vocabulary()
    n, p, covariance = names["n"], names["p"], names["P"]
    information = covariance**-1
    for k in range(count):
        H, R = lm.matrix(f"H_{k}", p, n), lm.matrix(f"R_{k}", p, p, DEFINITE)
        gain = covariance * H.T * (H * covariance * H.T + R) ** -1
        covariance, information = covariance - gain * H * covariance, information + H.T * R**-1 * H
    return lm.equal(covariance, information**-1)


def long_chain(links: int) -> Any:
    """The inverse of A + B, with one more term of its series written out at each link."""
    A, B = (vocabulary()[name] for name in "AB")
    step = -(A**-1) * B
    sides = [(A + B) ** -1]
    for k in range(1, links + 1):
        sides.append(sum(step**j * A**-1 for j in range(k)) + step**k * (A + B) ** -1)
    return lm.equal(*sides)


# fmt: off
TUNING = [
    # Inverses
    Case("Woodbury", "equal(inv(A + U*E*V), inv(A) - inv(A)*U*inv(inv(E) + V*inv(A)*U)*V*inv(A))", ("+ V", "- V")),
    Case("push-through", "equal(inv(I + U*V)*U, U*inv(J + V*U))", ("J + V", "J - V")),
    Case("Kalman gain", "equal(P*H.T*inv(H*P*H.T + G), inv(inv(P) + H.T*inv(G)*H)*H.T*inv(G))", ("inv(G))", "G)")),
    Case("unique pinv", "equal(H, V)", None, "*(h for g in (H, V) for h in (equal(X*g*X, X), equal(g*X*g, g), equal((X*g).T, X*g), equal((g*X).T, g*X)))"),
    Case("Sherman-Morrison", "equal(inv(A + u*v.T), inv(A) - inv(A)*u*v.T*inv(A)/(1 + v.T*inv(A)*u))", ("v.T*inv(A)*u", "u.T*inv(A)*v")),
    Case("reverse order", "equal(inv(A*B), inv(B)*inv(A))", ("inv(B)*inv(A)", "inv(A)*inv(B)")),
    Case("resolvent", "equal(inv(A) - inv(B), inv(A)*(B - A)*inv(B))", ("B - A", "A - B")),
    Case("parallel sum", "equal(inv(inv(A) + inv(B)), A*inv(A + B)*B, B - B*inv(A + B)*B)", ("B - B", "A - B")),
    Case("Hua", "equal(A - inv(inv(A) + inv(inv(B) - A)), A*B*A)", ("A*B*A", "B*A*B")),
    Case("Searle", "equal(inv(I + A*B), I - A*inv(I + B*A)*B)", ("B*A", "A*B")),
    Case("dual ridge", "equal(inv(X.T*X + s*J)*X.T*y, X.T*inv(X*X.T + s*I)*y)", ("s*I", "I/s")),
    Case("two shifts", "equal(inv(A - s*I) - inv(A - t*I), (s - t)*inv(A - s*I)*inv(A - t*I))", ("s - t", "t - s")),
    Case("Cayley", "equal((inv(I + A)*(I - A)).T*inv(I + A)*(I - A), I)", None, "equal(A.T, -A)"),
    Case("Joseph form", "equal((I - (g := P*H.T*inv(H*P*H.T + G))*H)*P*(I - g*H).T + g*G*g.T, (I - g*H)*P)", ("+ g*G", "- g*G")),
    Case("posterior mean", "equal(inv(inv(G) + X.T*X/s)*(inv(G)*b + X.T*y/s), b + G*X.T*inv(X*G*X.T + s*I)*(y - X*b))", ("y - X", "y + X")),
    Case("BFGS", "equal(inv(P + y*y.T/(y.T*x) - P*x*x.T*P/form(x, P)), (I - x*y.T/(y.T*x))*inv(P)*(I - y*x.T/(y.T*x)) + x*x.T/(y.T*x))", ("+ x*x.T", "- x*x.T")),
    Case("leave one out", "equal(inv(X.T*X - c*c.T)*c, inv(X.T*X)*c/(1 - form(c, inv(X.T*X))))", ("1 - form", "1 + form")),
    Case("equicorrelation", "equal(inv(s*I + t*e*e.T), (I - t*e*e.T/(s + n*t))/s)", ("n*t", "t")),
    Case("Householder", "equal((I - 2*u*u.T/(u.T*u))**2, I)", ("2*u", "u")),
    Case("product of Gaussians", "equal(form(x - u, inv(P)) + form(x - v, inv(Q)), form(x - inv(inv(P) + inv(Q))*(inv(P)*u + inv(Q)*v), inv(P) + inv(Q)) + form(u - v, inv(P + Q)))", ("P + Q", "P - Q")),
    # Least squares and projections
    Case("hat matrix", "equal(hat(X)*hat(X), hat(X), hat(X).T)"),
    Case("sums of squares", "equal(y.T*y, form(hat(X)*y, I) + form(y - hat(X)*y, I))", ("+ form", "- form")),
    Case("GLS residual", "equal(X.T*inv(P)*(y - X*inv(X.T*inv(P)*X)*X.T*inv(P)*y), 0)", ("inv(P)*y", "y")),
    Case("Frisch-Waugh", "equal((inv((w := blocks([[X, Y]])).T*w)*w.T*y)[:p, :], inv(X.T*(I - hat(Y))*X)*X.T*(I - hat(Y))*y)", ("(I - hat(Y))*y", "y")),
    Case("added variables", "equal(hat(blocks([[X, Y]])), hat(X) + hat((I - hat(X))*Y))", ("(I - hat(X))*Y", "Y")),
    Case("centring", "equal((I - e*e.T/n)**2, I - e*e.T/n)"),
    Case("variance formula", "equal(form(x - e*(e.T*x)/n, I), x.T*x - (e.T*x)**2/n)", ("**2/n", "**2/n**2")),
    Case("pinv of full rank", "equal(pinv(F), inv(F.T*F)*F.T)"),
    Case("pinv of a Gram matrix", "equal(pinv(X.T*X)*X.T, pinv(X))"),
    Case("pinv twice", "equal(pinv(pinv(X)), X)"),
    Case("pinv of a product", "equal(pinv(X.T*X), pinv(X)*pinv(X).T)", ("X.T*X", "2*X.T*X")),
    Case("pinv of a vector", "equal(pinv(u), u.T/(u.T*u))"),
    Case("pinv and rotation", "equal(pinv(O*X), pinv(X)*O.T)", ("O.T", "O")),
    Case("orthonormal columns", "equal(inv(I + s*N*N.T), I - s/(1 + s)*N*N.T)", ("1 + s", "2 + s")),
    Case("diagonals commute", "equal(inv(D1 + D2)*D1, D1*inv(D1 + D2))"),
    Case("rank of a Gram matrix", "equal(rank(X.T*X), rank(X))"),
    # Blocks
    Case("block inverse", "equal(inv(blocks([[A, U], [V, E]])), blocks([[inv(A) + inv(A)*U*(w := inv(E - V*inv(A)*U))*V*inv(A), -inv(A)*U*w], [-w*V*inv(A), w]]))", ("[-w", "[w")),
    Case("triangular inverse", "equal(inv(blocks([[A, U], [0, E]])), blocks([[inv(A), -inv(A)*U*inv(E)], [0, inv(E)]]))", ("-inv", "inv")),
    Case("precision block", "equal(inv(blocks([[P, X], [X.T, G]]))[:n, :n], inv(P - X*inv(G)*X.T))", ("P - X", "P + X")),
    Case("conditional form", "equal(form(blocks([[x], [z]]), inv(blocks([[P, X], [X.T, G]]))), form(z, inv(G)) + form(x - X*inv(G)*z, inv(P - X*inv(G)*X.T)))", ("x - X", "x + X")),
    Case("bordered inverse", "equal(inv(blocks([[P, u], [u.T, a]]))[n, n], 1/(a - form(u, inv(P))))", ("a - form", "a + form")),
    # Traces
    Case("cyclic trace", "equal(tr(A*B*C), tr(C*A*B))", ("C*A*B", "B*A*C")),
    Case("trace of a form", "equal(form(x, A), tr(A*x*x.T))"),
    Case("degrees of freedom", "equal(tr(I - hat(X)), n - p)", ("n - p", "n - p - 1")),
    Case("ridge degrees of freedom", "equal(tr(X*inv(X.T*X + s*J)*X.T), p - s*tr(inv(X.T*X + s*J)), n - s*tr(inv(X*X.T + s*I)))", ("n - s", "p - s")),
    Case("traceless part", "equal(tr((A - tr(A)/n*I)**2), tr(A*A) - tr(A)**2/n)", ("**2/n", "**2")),
    Case("rank-one trace", "equal(tr(inv(P + u*u.T)), tr(inv(P)) - form(u, inv(P)**2)/(1 + form(u, inv(P))))", ("inv(P)**2", "inv(P)")),
    # Determinants
    Case("product of determinants", "equal(det(A*B*inv(A)), det(B))"),
    Case("Sylvester", "equal(det(I + U*V), det(J + V*U))", ("J + V", "J - V")),
    Case("determinant lemma", "equal(det(A + u*v.T), (1 + v.T*inv(A)*u)*det(A))", ("inv(A)", "A")),
    Case("general determinant lemma", "equal(det(A + U*E*V), det(inv(E) + V*inv(A)*U)*det(E)*det(A))", ("*det(E)", "/det(E)")),
    Case("Schur", "equal(det(blocks([[A, U], [V, E]])), det(A)*det(E - V*inv(A)*U))", ("E - V", "E + V")),
    Case("scaled determinant", "equal(det(s*A), s**n*det(A))", ("s**n", "s")),
    Case("evidence", "equal(log(det(s*I + X*G*X.T)), n*log(s) + log(det(G)) + log(det(inv(G) + X.T*X/s)))", ("n*log", "p*log")),
    Case("ridge determinant", "equal(det(X*X.T + s*I), s**(n - p)*det(X.T*X + s*J))", ("n - p", "p - n")),
    Case("equicorrelated determinant", "equal(det(s*I + t*e*e.T), s**(n - 1)*(s + n*t))", ("n - 1", "n")),
    Case("orthogonal determinant", "equal(det(O)**2, 1)", ("**2", "")),
    Case("Cholesky determinant", "equal(det(cholesky(P))**2, det(P))"),
    # Roots, logarithms and exponentials
    Case("root of an inverse", "equal(root(inv(P)), inv(root(P)))"),
    Case("rotated root", "equal(root(O*K*O.T), O*root(K)*O.T)", ("O*root(K)*O.T", "O.T*root(K)*O")),
    Case("scaled root", "equal(root(s*K), sqrt(s)*root(K))", ("sqrt(s)", "s")),
    Case("polar factor", "equal(root(X*X.T)*X, X*root(X.T*X))"),
    Case("Riccati", "equal((w := inv(root(P))*root(root(P)*Q*root(P))*inv(root(P)))*P*w, Q)"),
    Case("logistic", "equal(1/(1 + exp(-a)), exp(a)/(1 + exp(a)), 1 - 1/(1 + exp(a)))", ("1 - 1", "1 + 1")),
    Case("normal density", "equal(log(sqrt(det(2*pi*P))*exp(form(x, inv(P))/2)), (n*log(2*pi) + log(det(P)) + form(x, inv(P)))/2)", ("n*log", "log")),
    # Inequalities
    Case("Gauss-Markov", "at_most(inv(F.T*F), H*H.T)", None, "equal(H*F, J)"),
    Case("Aitken", "at_most(inv(F.T*inv(P)*F), inv(F.T*F)*F.T*P*F*inv(F.T*F))", ("F.T*P*F", "F.T*F")),
    Case("projection below I", "at_most(0, hat(X), I)", (", I)", ", I/2)")),
    Case("update shrinks", "at_most(0, P - P*H.T*inv(H*P*H.T + G)*H*P, P)"),
    Case("inverse reverses order", "at_most(inv(Q), inv(P))", None, "at_most(P, Q)"),
    Case("mean of inverses", "at_most(4*inv(P + Q), inv(P) + inv(Q))", ("4*", "5*")),
    Case("matrix plus inverse", "at_most(2*I, P + inv(P))", ("2*I", "3*I")),
    Case("Cauchy-Schwarz", "at_most((x.T*y)**2, form(x, P)*form(y, inv(P)))", ("inv(P)", "P")),
    Case("triangle", "at_most(sqrt(form(x + y, P)), sqrt(form(x, P)) + sqrt(form(y, P)))", ("+ sqrt", "- sqrt")),
    Case("trace Cauchy-Schwarz", "at_most(tr(X.T*Z)**2, tr(X.T*X)*tr(Z.T*Z))"),
    Case("trace of a product", "at_most(0, tr(K*L), tr(K)*tr(L))"),
    Case("trace of a square", "at_most(tr(S)**2, n*tr(S*S))", ("n*tr", "tr")),
    Case("Rayleigh bound", "at_most(eigmin(S)*x.T*x, form(x, S), eigmax(S)*x.T*x)"),
    Case("determinant grows", "at_most(log(det(P)), log(det(P + K)))"),
    Case("Gaussian divergence", "at_most(0, tr(inv(Q)*P) - n + log(det(Q)) - log(det(P)) + form(u, inv(Q)))", ("+ form", "- form")),
    Case("arithmetic and geometric means", "at_most(sqrt(s*t), (s + t)/2)", ("/2", "/3")),
    # Optima
    Case("least squares", "minimises(form(y - X*b, I), over=b, at=inv(X.T*X)*X.T*y)"),
    Case("ridge", "minimises(form(y - X*b, I) + s*b.T*b, over=b, at=X.T*inv(X*X.T + s*I)*y)", ("s*I", "2*s*I")),
    Case("least norm", "minimises(x.T*x, over=x, at=H.T*inv(H*H.T)*z, subject_to=equal(H*x, z))"),
    Case("minimum variance", "minimises(form(x, P), over=x, at=inv(P)*e/form(e, inv(P)), value=1/form(e, inv(P)), subject_to=equal(e.T*x, 1))"),
    Case("best gain", "minimises((I - U*H)*P*(I - U*H).T + U*G*U.T, over=U, at=P*H.T*inv(H*P*H.T + G))", ("+ G)", "+ 2*G)")),
    Case("multivariate least squares", "minimises(tr((Y - F*M).T*(Y - F*M)), over=M, at=inv(F.T*F)*F.T*Y)"),
    Case("Fisher's direction", "maximises((x.T*u)**2/form(x, P), over=x, at=inv(P)*u, value=form(u, inv(P)))"),
    Case("line search", "minimises(form(x + a*u, P), over=a, at=-u.T*P*x/form(u, P))", ("=-u", "=u")),
    Case("pinv solves least squares", "minimises(form(y - X*b, I), over=b, at=pinv(X)*y)"),
    # Cases that each called for a tactic
    Case("Cholesky log determinant", "equal(log(det(P)), 2*log(det(cholesky(P))))", ("2*log", "log")),
    Case("small determinant", "equal(det(blocks([[a, s], [t, a]])), a*a - s*t)", ("- s", "+ s")),
    Case("no trace, no matrix", "equal(X, 0)", None, "equal(tr(X.T*X), 0)"),
    Case("root of a product", "equal(sqrt(form(x, K)*form(y, K)), sqrt(form(x, K))*sqrt(form(y, K)))"),
    Case("Schur complement", "less(0, P - X*inv(G)*X.T)", None, "less(0, blocks([[P, X], [X.T, G]]))"),
    Case("Schur's criterion", "less(0, blocks([[P, X], [X.T, G]]))", None, "less(0, P - X*inv(G)*X.T)"),
    Case("roots keep order", "at_most(root(P), root(Q))", None, "at_most(P, Q)"),
    Case("Young", "at_most(2*x.T*y, s*x.T*x + y.T*y/s)", ("y/s", "y*s")),
    Case("rank-one bound", "at_most(u*u.T, form(u, inv(P))*P)", ("inv(P)", "P")),
    Case("likeliest variance", "maximises(-n*log(s)/2 - t/(2*s), over=s, at=t/n)", ("t/n", "t/(n + 1)")),
]

#: Written after the prover was first tuned, and then run once before anything was changed.
HELD_OUT = [
    Case("Henderson-Searle", "equal(inv(A + U*E*V), inv(A) - inv(I + inv(A)*U*E*V)*inv(A)*U*E*V*inv(A))", ("I + inv", "I - inv")),
    Case("inverse of a difference", "equal(inv(A - B), inv(A) + inv(A)*inv(inv(B) - inv(A))*inv(A))", ("inv(B) - inv(A)", "inv(B) + inv(A)")),
    Case("complementary weights", "equal(inv(I + inv(A)) + inv(I + A), I)", (", I)", ", 2*I)")),
    Case("two rank-one updates", "equal(inv(P + u*u.T + v*v.T), (w := inv(P) - inv(P)*u*u.T*inv(P)/(1 + form(u, inv(P)))) - w*v*v.T*w/(1 + form(v, w)))", ("1 + form(v", "2 + form(v")),
    Case("Broyden", "equal(inv(A + (y - A*x)*x.T/(x.T*x)), inv(A) + (x - inv(A)*y)*x.T*inv(A)/(x.T*inv(A)*y))", ("x - inv", "x + inv")),
    Case("mixed-model equations", "equal((inv(blocks([[Y.T*inv(P)*Y, Y.T*inv(P)*X], [X.T*inv(P)*Y, X.T*inv(P)*X + inv(G)]]))*blocks([[Y.T*inv(P)*y], [X.T*inv(P)*y]]))[:q, :], inv(Y.T*inv(P + X*G*X.T)*Y)*Y.T*inv(P + X*G*X.T)*y)", ("inv(P + X*G*X.T)*y", "inv(P)*y")),
    Case("REML projector", "equal((w := inv(P) - inv(P)*F*inv(F.T*inv(P)*F)*F.T*inv(P))*P*w, w)", ("*P*w", "*w")),
    Case("REML trace", "equal(tr((inv(P) - inv(P)*F*inv(F.T*inv(P)*F)*F.T*inv(P))*P), n - p)", ("n - p", "n")),
    Case("two-stage least squares", "equal(inv((hat(Z)*X).T*hat(Z)*X)*(hat(Z)*X).T*y, inv(Z.T*X)*Z.T*y)", ("inv(Z.T*X)", "inv(X.T*Z)")),
    Case("omitted variables", "equal(inv(F.T*F)*F.T*(F*b + Z*c) - b, inv(F.T*F)*F.T*Z*c)", ("F.T*Z*c", "Z.T*F*c")),
    Case("g-prior", "equal(form(y, inv(I + s*hat(F))), y.T*y - s/(1 + s)*form(y, hat(F)))", ("s/(1 + s)", "1/(1 + s)")),
    Case("g-prior determinant", "equal(det(I + s*hat(F)), (1 + s)**p)", ("**p", "**n")),
    Case("ridge bias", "equal(inv(X.T*X + s*J)*X.T*X*b - b, -s*inv(X.T*X + s*J)*b)", ("-s*", "s*")),
    Case("residual after a new case", "equal(y.T*y + a**2 - form(F.T*y + c*a, inv(F.T*F + c*c.T)), form(y, I - hat(F)) + (a - c.T*inv(F.T*F)*F.T*y)**2/(1 + form(c, inv(F.T*F))))", ("1 + form", "2 + form")),
    Case("pooled scatter", "equal((X - e*b.T).T*(X - e*b.T), X.T*(I - e*e.T/n)*X + n*(X.T*e/n - b)*(X.T*e/n - b).T)", ("+ n*", "+ ")),
    Case("smoother gain", "equal(P*A.T*inv(A*P*A.T + Q), inv(inv(P) + A.T*inv(Q)*A)*A.T*inv(Q))", ("A.T*inv(Q))", "A*inv(Q))")),
    Case("residual after an update", "equal(z - H*(x + P*H.T*inv(H*P*H.T + G)*(z - H*x)), G*inv(H*P*H.T + G)*(z - H*x))", ("G*inv(H*P*H.T + G)", "inv(H*P*H.T + G)*G")),
    Case("square-root update", "equal((w := root(P)*inv(root(I + root(P)*H.T*inv(G)*H*root(P))))*w.T, P - P*H.T*inv(H*P*H.T + G)*H*P)", ("w.T", "w")),
    Case("block LDU", "equal(blocks([[I, 0], [V*inv(A), J]])*blocks([[A, 0], [0, E - V*inv(A)*U]])*blocks([[I, inv(A)*U], [0, J]]), blocks([[A, U], [V, E]]))", ("E - V", "E + V")),
    Case("saddle point", "equal(inv(blocks([[P, F], [F.T, 0]]))[n:, n:], -inv(F.T*inv(P)*F))", ("-inv", "inv")),
    Case("joint normal precision", "equal(inv(blocks([[P, P*H.T], [H*P, H*P*H.T + G]])), blocks([[inv(P) + H.T*inv(G)*H, -H.T*inv(G)], [-inv(G)*H, inv(G)]]))", ("[-inv", "[inv")),
    Case("joint normal determinant", "equal(det(blocks([[P, P*H.T], [H*P, H*P*H.T + G]])), det(P)*det(G))", ("*det(G)", "/det(G)")),
    Case("bordered determinant", "equal(det(blocks([[A, u], [v.T, a]])), det(A)*(a - v.T*inv(A)*u))", ("a - v", "a + v")),
    Case("Jacobi's minors", "equal(det(inv(blocks([[P, X], [X.T, G]]))[:n, :n]), det(G)/det(blocks([[P, X], [X.T, G]])))", ("det(G)/", "det(P)/")),
    Case("mutual information", "equal(log(det(P)) - log(det(inv(inv(P) + H.T*inv(G)*H))), log(det(H*P*H.T + G)) - log(det(G)))", ("- log(det(G))", "+ log(det(G))")),
    Case("Wilks and Hotelling", "equal(det(P)/det(P + n*u*u.T), 1/(1 + n*form(u, inv(P))))", ("n*form", "form")),
    Case("parallel determinant", "equal(det(inv(A) + inv(B)), det(A + B)/(det(A)*det(B)))", ("det(A + B)", "(det(A) + det(B))")),
    Case("trace of a commutator", "equal(tr((S*T - T*S).T*(S*T - T*S)), 2*tr(S*S*T*T) - 2*tr(S*T*S*T))", ("- 2*tr", "+ 2*tr")),
    Case("Frobenius and Pythagoras", "equal(tr(Y.T*Y), tr((hat(X)*Y).T*hat(X)*Y) + tr((Y - hat(X)*Y).T*(Y - hat(X)*Y)))", (") + tr(", ") - tr(")),
    Case("divergence of a scaled normal", "equal(tr(inv(s*P)*P) - n + log(det(s*P)/det(P)), n*(1/s - 1 + log(s)))", ("+ log(s)", "- log(s)")),
    Case("pinv of an outer product", "equal(pinv(u*b.T), b*u.T/((u.T*u)*(b.T*b)))", ("(u.T*u)*(b.T*b)", "(u.T*u) + (b.T*b)")),
    Case("pinv absorbs", "equal(X.T*X*pinv(X), X.T, pinv(X)*X*X.T)", ("pinv(X)*X*X.T", "pinv(X)")),
    Case("pinv of a block diagonal", "equal(pinv(blocks([[X, 0], [0, M]])), blocks([[pinv(X), 0], [0, pinv(M)]]))", ("pinv(M)", "M.T")),
    Case("whitening", "equal((X*inv(root(X.T*X))).T*X*inv(root(X.T*X)), J)", ("*X*inv(root(X.T*X))", "*X*inv(X.T*X)")),
    Case("root of a rank-one update", "equal(root(I + u*u.T), I + u*u.T/(1 + sqrt(1 + u.T*u)))", ("1 + sqrt", "2 + sqrt")),
    Case("more data, less variance", "at_most(form(c, inv(F.T*F + Z.T*Z)), form(c, inv(F.T*F)))", ("inv(F.T*F))", "inv(2*F.T*F))")),
    Case("Bessel", "at_most(form(N.T*x, J), x.T*x)", ("x.T*x", "x.T*x/2")),
    Case("matrix Cauchy-Schwarz", "at_most(Y.T*F*inv(F.T*P*F)*F.T*Y, Y.T*inv(P)*Y)", ("inv(P)", "P")),
    Case("best linear predictor", "minimises(P - U*X.T - X*U.T + U*G*U.T, over=U, at=X*inv(G), value=P - X*inv(G)*X.T)", ("P - X*inv", "P + X*inv")),
    Case("nearest point of a plane", "minimises(form(x - y, P), over=x, at=y + inv(P)*u*(a - u.T*y)/form(u, inv(P)), value=(a - u.T*y)**2/form(u, inv(P)), subject_to=equal(u.T*x, a))", ("**2/form(u, inv(P))", "**2/form(u, P)")),
]
# fmt: on

CASES = TUNING + HELD_OUT
