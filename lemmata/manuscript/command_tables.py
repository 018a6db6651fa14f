"""The LaTeX that we know, as tables."""

import re
from string import ascii_letters


def _commands(names: str) -> list[str]:
    return ["\\" + name for name in names.split()]


def _all(names: str, meaning: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), meaning)


SMALL_GREEK = set(
    _commands(
        "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa varkappa lambda mu nu "
        "xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega ell"
    )
)
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
LETTERS = {
    *ascii_letters,
    *SMALL_GREEK,
    *_commands(_CAPITALS),
    *(rf"\var{name}" for name in _CAPITALS.split()),
}
USUAL_SCALARS = {*"cdkmnptN", *_commands("alpha gamma delta eta kappa lambda nu rho sigma tau")}

#: Each other spelling, with the one that the rest of the reader knows.
SYNONYMS = {
    **_all(r"\dfrac \tfrac \cfrac", r"\frac"),
    **_all(r"\intercal ⊤", r"\top"),
    **_all(r"\leq \leqslant \leqq \eqslantless \preceq \preccurlyeq ≤ ⩽ ≦ ⪯ ≼", r"\le"),
    **_all(r"\geq \geqslant \geqq \eqslantgtr \succeq \succcurlyeq ≥ ⩾ ≧ ⪰ ≽", r"\ge"),
    **_all(r"\equals \longequal ＝", "="),
    **_all(r"\eqdef \defeq ≝", r"\equiv"),
    **_all(r"\Rightarrow \Longrightarrow ⇒ ⟹", r"\implies"),
    **_all(r"\Leftrightarrow \Longleftrightarrow ⇔ ⟺", r"\iff"),
    **_all(r"\Leftarrow \Longleftarrow ⇐ ⟸", r"\impliedby"),
    **{"∈": r"\in", "∀": r"\forall", "∞": r"\infty", "∴": r"\therefore", "∵": r"\because", "±": r"\pm"},
    **_all(r"\lt \prec ≺", "<"),
    **_all(r"\gt \succ ≻", ">"),
    **_all(r"\coloneqq \coloneq \colonequals ≔", ":="),
    **_all(r"\eqqcolon \eqcolon", "=:"),
    **_all(r"\qquad \hfill", r"\quad"),
    **_all(r"\vert \mid", "|"),
    **_all(r"\Vert \parallel ‖", r"\|"),
    **_all(r"\cr \newline", "\\\\"),
    **_all(r"\cdotp · ⋅", r"\cdot"),
    **_all(r"\ast ∗", "*"),
    **_all(r"\colon \vcentcolon", ":"),
    **_all(r"\neq ≠", r"\ne"),
    **_all(r"\gets \longleftarrow ←", r"\leftarrow"),
    **_all(r"\ldots \cdots \dotsc \dotsb …", r"\dots"),
    **{r"\widehat": r"\hat", r"\widetilde": r"\tilde", r"\overline": r"\bar", r"\stackrel": r"\overset"},
    **{
        r"\lbrack": "[",
        r"\rbrack": "]",
        r"\lbrace": r"\{",
        r"\rbrace": r"\}",
        r"\lparen": "(",
        r"\rparen": ")",
    },
    **{r"\shortintertext": r"\intertext", r"\leqno": r"\eqno", r"\rightarrow": r"\to"},
    **{"−": "-", "×": r"\times", "⊗": r"\otimes", "≡": r"\equiv", "≜": r"\triangleq", "≈": r"\approx"},
}

# ---------------------------------------------------------------- looks

FONTS = {
    **_all(r"\mathbf \boldsymbol \bm \pmb \mathbfit \symbf \bold \mathbold", "bold"),
    **_all(r"\mathrm \operatorname \mathup", "upright"),
    **_all(r"\mathit \mathnormal", ""),
    **_all(r"\mathbb \mathbbm \mathds \Bbb", r"\mathbb"),
    **{font: font for font in _commands("mathcal mathsf mathscr mathfrak mathtt")},
}
FONT_SWITCHES = {r"\bf": "bold", r"\rm": "upright", r"\it": "", r"\cal": r"\mathcal", r"\sf": r"\mathsf"}
TEXTS = set(_commands("text mbox hbox textrm textnormal textup textit textsf texttt textsc textbf emph"))
#: Boxes that hold text, each with the number of arguments before that text.
BOXES = {r"\resizebox": 2, r"\scalebox": 1, r"\adjustbox": 1, r"\raisebox": 1, r"\fbox": 0}
ACCENTS = set(_commands("hat tilde bar vec dot ddot check breve acute grave mathring underline"))
SPACES = {"~", "\\ ", *_commands(", ; : > thinspace medspace thickspace enspace enskip space")}
INVISIBLE = set(
    _commands(
        "! / displaystyle textstyle scriptstyle scriptscriptstyle nonumber notag limits nolimits allowbreak "
        "displaybreak qedhere hline hdashline relax xspace protect strut mathstrut negthinspace negmedspace "
        "tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge MoveEqLeft IEEEnonumber"
    )
)
#: What a box of text may hold beside what it prints.
TEXT_STYLES = {"{", "}", r"\boldmath", r"\bfseries", r"\sffamily", *TEXTS, *FONT_SWITCHES, *INVISIBLE}
#: Commands that change nothing: how many arguments to drop, and whether one more is kept.
WRAPPERS = {
    **dict.fromkeys(_commands("color phantom hphantom vphantom vspace mspace noalign cline"), (1, False)),
    r"\require": (1, False),
    **dict.fromkeys(_commands("textcolor colorbox cancelto"), (1, True)),
    **dict.fromkeys(
        _commands(
            "underbrace overbrace underbracket overbracket boxed Aboxed ensuremath mathop mathrel mathbin "
            "mathord mathopen mathclose mathinner smash lefteqn mathclap mathllap mathrlap cancel bcancel "
            "xcancel shoveleft shoveright"
        ),
        (0, True),
    ),
}

# ---------------------------------------------------------------- brackets

BRACKETS = {"(": ")", "[": "]", r"\{": r"\}", r"\langle": r"\rangle"}
CLOSING = set(BRACKETS.values())
#: Commands that size the next delimiter, with the way that it then faces.
SIZES = {
    **_all(r"\left \mleft \bigl \Bigl \biggl \Biggl", "left"),
    **_all(r"\right \mright \bigr \Bigr \biggr \Biggr", "right"),
    **_all(r"\big \Big \bigg \Bigg \middle \bigm \Bigm", ""),
}
BARS = {
    r"\lvert": ("|", "left"),
    r"\rvert": ("|", "right"),
    r"\lVert": (r"\|", "left"),
    r"\rVert": (r"\|", "right"),
}
MATRICES = {"bmatrix", "pmatrix", "Bmatrix", "vmatrix", "matrix", "array"} | {
    kind + "smallmatrix" for kind in ("", "b", "p")
}
#: The commands and environments that take an argument in square brackets.
WITH_OPTION = {*_commands("color textcolor colorbox smash underbracket overbracket"), "array", "empheq"} | {
    *("aligned", "alignedat", "gathered", "multlined"),
}
WITH_COLUMNS = {"array", "alignat", "alignedat", "IEEEeqnarray", "empheq"} | {
    *("xalignat", "xxalignat", "equationarray", "IEEEeqnarraybox"),
}
DISPLAYS = {
    *("equation", "displaymath", "align", "alignat", "flalign", "eqnarray", "gather", "multline"),
    *("xalignat", "xxalignat", "dmath", "IEEEeqnarray", "empheq", "subeqnarray", "equationarray"),
    *("numcases", "subnumcases", "mathpar", "dseries"),
}
CASES = {"cases", "dcases", "rcases", "drcases", "numcases", "subnumcases"}
INNER_LAYOUTS = {
    "aligned",
    "alignedat",
    "split",
    "gathered",
    "multlined",
    "lgathered",
    "rgathered",
    "subequations",
}

# ---------------------------------------------------------------- meanings

#: Each function's names, in lower case.
FUNCTIONS = {
    **_all("tr trace", "trace"),
    **_all("log ln", "log"),
    **_all("rank rk", "rank"),
    **{name: name for name in ("det", "logdet", "exp", "vec", "diag", "chol", "sin", "cos", "tan", "tanh")},
}
OPERATOR_WORDS = {"det", "log", "ln", "exp", "sin", "cos", "tan", "tanh", "max", "min"}
OPERATORS = {"+", "-", "*", "/", *_commands("cdot times otimes odot circ pm mp")}

#: How the lexer marks a transpose that is written with a plain T, which nothing declares.
LETTER_T = "^T"

CHECKED = {"=", "<", ">", r"\le", r"\ge"}
DEFINING = {":=", "=:", r"\triangleq"}
#: What \equiv and \overset{def}{=} are: equals signs, which also define a new function or inverse.
MAY_DEFINE = r"\equiv"
UNCHECKED = {
    *_commands("ne approx propto sim simeq cong to longrightarrow xrightarrow leftarrow ll gg asymp mapsto"),
    *_commands("lesssim gtrsim lessapprox gtrapprox precsim succsim approxeq thickapprox varpropto nsim"),
    *_commands("nleq ngeq nless ngtr nprec nsucc npreceq nsucceq lneq gneq lneqq gneqq lessgtr gtrless"),
    *_commands(
        "nleqslant ngeqslant lll ggg eqsim backsim ncong nequiv napprox doteqdot circeq eqcirc bumpeq"
    ),
    *_commands("risingdotseq fallingdotseq sqsubseteq sqsupseteq trianglelefteq trianglerighteq gtreqless"),
    *_commands("lesseqgtr leadsto rightsquigarrow leftrightarrow longleftrightarrow longmapsto xleftarrow"),
    *_commands("in notin ni subset subseteq subsetneq supset supseteq supsetneq perp"),
}
#: The signs that stretch under an annotation.
EXTENSIBLE_SIGNS = {
    **_all(r"\xlongequal \xequal", "="),
    **_all(r"\xRightarrow \xLongrightarrow", r"\implies"),
    **_all(r"\xLeftrightarrow \xLongleftrightarrow", r"\iff"),
    **{sign: sign for sign in _commands("xrightarrow xleftarrow")},
}
RELATIONS = CHECKED | DEFINING | UNCHECKED
#: The signs with which an author bounds a symbol.
CONSTRAINT_SIGNS = CHECKED - {"="} | {r"\ne", r"\in", r"\notin"}

# ---------------------------------------------------------------- words between formulas

#: Symbols that stand between formulas, with the words that they abbreviate.
CONNECTIVES = {
    **{r"\implies": "implies", r"\iff": "iff", r"\impliedby": "if", r"\forall": "for all"},
    **{r"\therefore": "so", r"\because": "since", r"\land": "and", r"\&": "and", r"\lor": "or"},
    **dict.fromkeys(_commands("square blacksquare qed Box checkmark"), ""),
}
ARROWS = {"implies", "iff"}
#: Words that open a condition even if no formula follows them, and all the words that open one.
CASE_WORDS = {"if", "when", "whenever", "provided", "assuming", "suppose", "unless", "otherwise", "else"}
CONDITIONS = CASE_WORDS | {"for", "given", "subject", "s.t.", "except", "at", "on", "under"}
#: Words that open a definition, a condition or a reminder.
QUALIFIERS = {"where", "with"}
REASONS = {"since", "as", "by", "because", "using", "from", "via", "due", "cf.", "recall", "note"}
CONSEQUENCES = {"so", "hence", "thus", "therefore", "then", "whence", "i.e.", "which"}
CONJUNCTIONS = (
    CONDITIONS | QUALIFIERS | REASONS | CONSEQUENCES | ARROWS | {"and", "or", "but", "while", "whereas"}
)
#: Phrases, each with the one word that the rest of the reader knows.
PHRASES = {
    r"if,? and only if,?|exactly when|(which )?is equivalent to|equivalently": "iff",
    r"only (if|when)|(which )?implies( that)?": "implies",
    r"(as|so) long as|in (the )?case( that| where| when)?|on condition that": "provided",
    r"such that": "where",
    r"s\. ?t\.?": "s.t.",
}
SCALAR_SIGNS = {
    "positive": ">",
    "nonnegative": r"\ge",
    "negative": "<",
    "nonpositive": r"\le",
    "nonzero": r"\ne",
}
PROPERTY_SYNONYMS = {"nonsingular": "invertible", "spd": "positive definite", "psd": "positive semidefinite"}
#: The words that may follow a name to say what it is.
PREDICATES = {
    *("is", "are", "has", "have", "be", "being", "symmetric", "diagonal", "orthogonal", "invertible"),
    *(
        "idempotent",
        "commute",
        "exist",
        "of",
        "exists",
        "singular",
        "full",
        *SCALAR_SIGNS,
        *PROPERTY_SYNONYMS,
    ),
}
#: A text that starts so is part of the side, as "+ const" is, and no remark.
TERMS = re.compile(
    r"[(\[\s]*([-+−±*/×]|(plus|minus|times|const|constant|up to|approx(imately)?|asymptotically|roughly"
    r"|to (first|second|leading) order|in (distribution|law|probability|expectation|the limit)|mod(ulo)?)\b)",
    re.IGNORECASE,
)


def normalize_property(text: str) -> str:
    """Spells "Positive semi-definite" and "non-singular" as the language does."""
    words = re.sub(r"(semi|non)[- ]", r"\1", text.lower()).replace("-", " ").split()
    return " ".join(PROPERTY_SYNONYMS.get(word, word) for word in words)


# ---------------------------------------------------------------- commands that are no sign or delimiter

_UNREAD_SYMBOLS = _commands(
    "sum prod int iint iiint oint lim limsup liminf sup inf arg argmin argmax partial nabla infty dots vdots "
    "ddots cup cap bigcup bigcap bigoplus bigotimes oplus setminus wedge vee star dagger prime top bot binom "
    "choose lfloor rfloor lceil rceil emptyset varnothing exists neg dim ker sinh cosh arctan Pr div bullet "
    "frac sqrt over overset underset substack quad backslash"
)
_PROSE_COMMANDS = _commands(
    "item par noindent indent part chapter section subsection subsubsection paragraph caption footnote title "
    "author label ref eqref cref Cref autoref pageref cite citep citet url href path doi nolinkurl centering "
    "includegraphics maketitle newpage clearpage hspace vfill smallskip medskip bigskip setlength setcounter "
    "flushleft textwidth linewidth columnwidth "
    "global setbox catcode font else fi tikz multicolumn toprule midrule bottomrule bibliography intertext"
)
_PROSE_ENVIRONMENTS = (
    "document abstract itemize enumerate description table figure tabular tabularx longtable"
)
KNOWN_COMMANDS = {
    *(*LETTERS, *SYNONYMS, *FONTS, *FONT_SWITCHES, *TEXT_STYLES, *ACCENTS, *SPACES, *WRAPPERS, *BRACKETS),
    *(
        *CLOSING,
        *SIZES,
        *BARS,
        *BOXES,
        *OPERATORS,
        *RELATIONS,
        *CONNECTIVES,
        *_UNREAD_SYMBOLS,
        *_PROSE_COMMANDS,
    ),
    *_commands(" ".join(OPERATOR_WORDS)),
    *(rf"\begin{{{name}{star}}}" for name in _PROSE_ENVIRONMENTS.split() for star in ("", "*")),
}
