"""Times `lemmata check` on manuscripts of 200 and 2,000 steps, none of which repeats another."""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PREAMBLE = r"""\documentclass{article}
\newcommand{\inv}{^{-1}}
\DeclareMathOperator{\tr}{tr}
\begin{document}
"""
# Ten steps and a definition. Each section has its own names and its own constant.
SECTION = r"""
% lemmata: X_{@} : n x p
% lemmata: \mathbf{y}_{@}, u_{@} : n x 1
% lemmata: S_{@} : n x n, positive definite
% lemmata: \lambda : scalar, positive
The fit has a primal and a dual form,
\begin{align}
  \hat\beta_{@} &= (X_{@}^\top X_{@} + # \lambda I)\inv X_{@}^\top \mathbf{y}_{@} \\
    &= X_{@}^\top (X_{@} X_{@}^\top + # \lambda I)\inv \mathbf{y}_{@}, \\
  \mathbf{y}_{@} - X_{@} \hat\beta_{@}
    &= \mathbf{y}_{@} - X_{@} X_{@}^\top (X_{@} X_{@}^\top + # \lambda I)\inv \mathbf{y}_{@} \\
    &= \left[ I - X_{@} X_{@}^\top (X_{@} X_{@}^\top + # \lambda I)\inv \right] \mathbf{y}_{@} \\
    &= # \lambda (X_{@} X_{@}^\top + # \lambda I)\inv \mathbf{y}_{@}.
\end{align}
One more case changes the inverse and the determinant by little,
\[ (S_{@} + # u_{@} u_{@}')\inv
   = S_{@}\inv - \frac{# S_{@}\inv u_{@} u_{@}' S_{@}\inv}{1 + # u_{@}' S_{@}\inv u_{@}}, \qquad
   |S_{@} + # u_{@} u_{@}'| = |S_{@}| \, (1 + # u_{@}' S_{@}\inv u_{@}), \]
and the loss is a sum of traces:
\begin{align*}
  \| \mathbf{y}_{@} - # u_{@} \|^2 &= (\mathbf{y}_{@} - # u_{@})^T (\mathbf{y}_{@} - # u_{@}) \\
    &= \mathbf{y}_{@}^T \mathbf{y}_{@} - 2 \cdot # u_{@}^T \mathbf{y}_{@} + #^2 u_{@}^T u_{@} \\
    &= \tr(\mathbf{y}_{@} \mathbf{y}_{@}^T) - # u_{@}^T (2 \mathbf{y}_{@} - # u_{@}) \\
    &= \tr\left[ (\mathbf{y}_{@} - # u_{@}) (\mathbf{y}_{@} - # u_{@})^T \right].
\end{align*}
"""


def paper(steps: int) -> str:
    constants = random.Random(0).sample(range(2, 1000), steps // 10)
    sections = (SECTION.replace("@", str(k)).replace("#", str(c)) for k, c in enumerate(constants))
    return PREAMBLE + "".join(sections) + r"\end{document}"


def timed(folder: str, *arguments: str) -> tuple[float, float, str]:
    """Wall and processor seconds of one command, and its last line."""
    before, start = os.times(), time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "lemmata", *arguments], cwd=folder, capture_output=True, text=True, check=True
    )
    used = sum(os.times()[2:4]) - sum(before[2:4])
    return time.perf_counter() - start, used, done.stdout.strip().splitlines()[-1]


def main() -> None:
    print("| steps | run | wall s | CPU s | last line |\n|---|---|---|---|---|")
    for steps in (200, 2000):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "paper.tex").write_text(paper(steps))
            for run in ("first", "again"):
                wall, used, line = timed(folder, "check", "paper.tex")
                print(f"| {steps:,} | {run} | {wall:.1f} | {used:.1f} | {line} |", flush=True)


if __name__ == "__main__":
    main()
