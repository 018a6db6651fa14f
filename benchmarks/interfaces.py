"""Times each way of calling lemmata, from a cold process, on small and large inputs.

python benchmarks/interfaces.py [--catalogue]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HEADER = """import sympy
import lemmata as lm
n, k = lm.dims("n k")
A, C = lm.matrix("A", n, n, "positive definite"), lm.matrix("C", k, k, "positive definite")
U, I, nu = lm.matrix("U", n, k), lm.eye(n), lm.scalar("nu", above=0)
W = lm.random("W", lm.Wishart(nu=nu, scale=A))
"""
# Each is a statement for any whole j, so that no two claims in a file are the same.
STATEMENTS = {
    "identity": "lm.equal((A + j*U*C*U.T)**-1, A**-1 - j*A**-1*U*(C**-1 + j*U.T*A**-1*U)**-1*U.T*A**-1)",
    "wrong identity": "lm.equal((A + j*U*C*U.T)**-1, A**-1 + j*A**-1*U*(C**-1 + U.T*A**-1*U)**-1*U.T*A**-1)",
    "moment": "lm.equal(lm.E(lm.trace(j * W**-1)), j * lm.trace(A**-1) / (nu - n - 1))",
    "law": "lm.distributed(j * W**-1, lm.InverseWishart(delta=nu - n + 1, scale=j * A**-1))",
    "limit": "lm.converges(j * W / nu, j * A, along={nu: sympy.oo})",
}
PYTHON = [sys.executable]
LEMMATA = [str(Path(sys.executable).with_name("lemmata"))]
PYTEST = [*PYTHON, "-m", "pytest", "-q"]


def measured(command, folder):
    """Seconds on the clock, and the peak megabytes of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != ("wrong" in str(command)):
        sys.exit(f"{command} exited with {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def written(folder, kind, count):
    given = "[]" if "identity" in kind else "[nu > n + 1]"
    loop = f"{HEADER}for j in range(1, {count + 1}):\n    "
    name = f"{kind.replace(' ', '_')}_{count}"
    (folder / f"{name}.py").write_text(f"{loop}lm.claim(str(j), {STATEMENTS[kind]}, given={given})\n")
    script = f"{loop}verdict = lm.check({STATEMENTS[kind]}, given={given})\nraise SystemExit(not verdict)\n"
    (folder / f"run_{name}.py").write_text(script)
    return f"{name}.py"


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"`lemmata --help`: {min(measured([*LEMMATA, '--help'], folder)[0] for _ in range(3)):.2f} s\n")
        print("| claims | Python | `pytest` | `lemmata check` | unchanged rerun |\n|---|---|---|---|---|")
        sizes = [(kind, count) for kind in STATEMENTS for count in (1, 10) if kind != "identity"]
        for kind, count in [*(("identity", count) for count in (1, 30, 300, 3000)), *sizes]:
            file = written(folder, kind, count)
            commands = [
                [*PYTHON, f"run_{file}"],
                [*PYTEST, "--lemmata-no-cache", file],
                *[[*LEMMATA, "check", file]] * 2,
            ]
            times = [f"{measured(command, folder)[0]:.1f} s" for command in commands]
            print(f"| {count:,} × {kind} | {' | '.join(times)} |", flush=True)
            shutil.rmtree(folder / ".lemmata_cache")
        if "--catalogue" in sys.argv:
            (cold, memory), (warm, _) = (
                measured([*LEMMATA, "check", "--catalogue"], folder) for _ in range(2)
            )
            print(f"\nThe catalogue: {cold:.0f} s cold, {warm:.1f} s unchanged, at most {memory:.0f} MB")


if __name__ == "__main__":
    main()
