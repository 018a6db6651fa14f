"""LaTeX and Markdown manuscripts as steps to check.

The way there: `markdown`, `source` and `macros` give tokens, in which `document` and `passages` find the
displays and the comments. `atoms`, `rows` and `layout` cut a display into formulas and sides, and `clauses`
tells results from conditions. `lexer`, `grammar` and `meaning` make an expression of a side, and `links` a
statement of two. `reader` keeps the `scope` of names and makes the `steps`, to which `contexts` gives their
`assumptions`.
"""

from lemmata.manuscript.declaration_inference import declarations
from lemmata.manuscript.errors import ManuscriptError
from lemmata.manuscript.step_builder import read
from lemmata.manuscript.steps import Step
from lemmata.manuscript.tokenizer import SUFFIXES

__all__ = ["SUFFIXES", "ManuscriptError", "Step", "declarations", "read"]
