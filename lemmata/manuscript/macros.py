"""The tokens of a manuscript, with its inputs followed and its author's macros expanded."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from lemmata.manuscript import command_tables as v
from lemmata.manuscript.errors import ManuscriptError
from lemmata.manuscript.macro_scope import Macro, Macros, opens_conditional
from lemmata.manuscript.tokenizer import MAX_BYTES, Source, Token, joined, tokens

#: The tokens that one use of a macro may grow into, and that all uses together may.
MAX_EXPANSION, MAX_EXPANDED = 100_000, 3_000_000
#: A short file gets less than that: two such uses, and this many tokens for each of its bytes.
MAX_GROWTH = 20
MAX_FILES = 2_000

# What common packages define. The author's own definitions replace these.
_PRELUDE = r"""
\def\tr{\operatorname{tr}} \let\Tr\tr \let\trace\tr \def\rank{\operatorname{rank}}
\def\norm#1{\left\|#1\right\|} \def\abs#1{\left|#1\right|} \def\nicefrac{\frac} \def\sfrac{\frac}
"""
_CONDITIONAL = re.compile(r"\\(if(?!f$)\w*|@|expandafter|csname|futurelet)$")
_INPUTS = (r"\input", r"\include", r"\subfile", r"\subfileinclude", r"\includestandalone")
_IMPORTS = tuple(
    rf"\{prefix}{name}" for prefix in ("", "sub") for name in ("import", "inputfrom", "includefrom")
)
_XPARSE_PREFIXES = ("New", "Renew", "Provide", "Declare")


class Stream:
    def __init__(self, path: Path) -> None:
        self.root = path.parent
        self.sources = [Source.load(path)]
        self.macros = Macros()
        #: The files whose definitions were taken. TeX loads a package once.
        self.preamble_paths: set[Path] = set()
        #: Whether the definition being read outlasts its group. In Markdown all do.
        self._global = False
        self._files, self._bytes = 1, len(self.sources[0].text)
        self._expansion = self._expanded = 0
        self._commands: dict[str, Callable[[Token], object]] = {
            **dict.fromkeys((r"\newcommand", r"\renewcommand", r"\providecommand"), self._newcommand),
            **dict.fromkeys((r"\DeclareRobustCommand", r"\newrobustcmd"), self._newcommand),
            **{rf"\{prefix}DocumentCommand": self._document_command for prefix in _XPARSE_PREFIXES},
            **{
                rf"\{prefix}DocumentEnvironment": self._define_xparse_environment
                for prefix in _XPARSE_PREFIXES
            },
            **dict.fromkeys((r"\NewEnviron", r"\RenewEnviron"), self._define_environ),
            **dict.fromkeys((r"\newenvironment", r"\renewenvironment"), self._environment),
            **dict.fromkeys((r"\def", r"\gdef", r"\edef", r"\xdef"), self._def),
            **dict.fromkeys(_INPUTS, self._input),
            **dict.fromkeys(_IMPORTS, self._import_file),
            **dict.fromkeys((r"\IfFileExists", r"\InputIfFileExists"), self._branch_on_file),
            r"\endinput": self._end_file,
            r"\let": self._let,
            r"\DeclareMathOperator": self._operator,
            r"\DeclarePairedDelimiter": self._paired,
            r"\iffalse": self._iffalse,
            r"\newif": self._raw,
        }
        self.expand(_PRELUDE, Token("", self.sources[0], 0))
        self.macros.supplied = dict(self.macros)

    # ---------------------------------------------------------------- reading

    def next(self, prose: bool = False) -> Token | None:
        """The next token that is not a macro. In `prose`, plain text may be passed over."""
        while True:
            source = self.sources[-1]
            if not source.waiting:
                self._expansion = 0
            if prose:
                source.skip_prose()
            token = source.token()
            if token is None:
                if len(self.sources) == 1:
                    return None
                self.sources.pop()
            elif token.text in self.macros and not token.builtin:
                self._call(token, self.macros[token.text])
            elif token.text in self._commands:
                self._global |= token.text in (r"\gdef", r"\xdef") or token.source.is_markdown
                self._commands[token.text](token)
                self._global = False
            elif token.text not in (r"\begin", r"\end") or not self._own_environment(token):
                self._global = token.text == r"\global"
                self.macros.see(token)
                return token

    def expand(self, text: str, place: Token) -> list[Token]:
        """A piece of TeX from a comment, with the macros as they stand now."""
        return self._expand_tokens(tokens(text, place))

    def _expand_tokens(self, unexpanded: list[Token]) -> list[Token]:
        outer, self.sources = self.sources, [Source(Path(), "")]
        self.push(unexpanded)
        try:
            return list(iter(self.next, None))
        finally:
            self.sources = outer

    def push(self, found: list[Token]) -> None:
        self.sources[-1].waiting += reversed(found)

    def argument(self, caller: Token) -> list[Token]:
        """One token or the contents of one group, unexpanded."""
        first = self._raw(caller)
        return self._until(("}",), caller) if first.text == "{" else [first]

    def optional(self, caller: Token) -> list[Token] | None:
        return self._until(("]",), caller) if self._take("[") else None

    def find(self, name: str, suffix: str) -> Path | None:
        imported = [source.path.parent for source in reversed(self.sources) if source.is_imported]
        folders = (*imported, self.root, self.sources[-1].path.parent)
        paths = (folder / (name.strip() + end) for folder in folders for end in (suffix, ""))
        try:
            return next((path for path in paths if path.is_file()), None)
        except OSError:
            return None

    def open(self, name: str, caller: Token, suffix: str = ".tex") -> Source:
        """Goes on in another file, and comes back at its end."""
        path = self.find(name, suffix)
        if path is None:
            raise caller.error(f"cannot find the file {name.strip()!r} in {self.root}")
        if any(path.samefile(source.path) for source in self.sources):
            raise caller.error(f"{path.name} inputs itself")
        self.sources.append(Source.load(path))
        self._files, self._bytes = self._files + 1, self._bytes + len(self.sources[-1].text)
        if self._files > MAX_FILES or self._bytes > MAX_BYTES:
            raise caller.error(
                f"a manuscript may have {MAX_BYTES // 10**6} MB in {MAX_FILES:,} files at most"
            )
        return self.sources[-1]

    def _raw(self, caller: Token) -> Token:
        token = self.sources[-1].token()
        if token is None:
            raise caller.error(f"the file ends inside an argument of {caller.text}")
        return token

    def _take(self, text: str) -> bool:
        token = self.sources[-1].token()
        if token and token.text != text:
            self.push([token])
        return token is not None and token.text == text

    def _until(self, end: tuple[str, ...], caller: Token) -> list[Token]:
        found: list[Token] = []
        depth = 0
        while len(found) <= MAX_EXPANSION:
            found.append(token := self._raw(caller))
            if depth <= 0 and token.text == end[-1] and tuple(t.text for t in found[-len(end) :]) == end:
                return found[: -len(end)]
            depth += (token.text == "{") - (token.text == "}")
        raise caller.error(f"an argument of {caller.text} does not end within {MAX_EXPANSION:,} tokens")

    # ---------------------------------------------------------------- using a macro

    def _call(self, name: Token, macro: Macro) -> None:
        if macro.body is None or not all(map(self._take, macro.delimiters[0])):
            return self.push([name._replace(text=name.text + " ")])  # No command that we know ends so.
        if macro.starred and not self._take("*"):
            self.optional(name)
        arguments: dict[str, list[Token]] = {}
        for number, end in enumerate(macro.delimiters[1:], 1):
            if number == 1 and macro.default is not None:
                given = self.optional(name)
                arguments["#1"] = _placed(macro.default, name) if given is None else given
            else:
                arguments[f"#{number}"] = self._until(end, name) if end else self.argument(name)
        grown = sum(len(arguments.get(token.text, "1")) for token in macro.body) + 1
        self._expansion, self._expanded = self._expansion + grown, self._expanded + grown
        allowed = min(MAX_EXPANDED, 2 * MAX_EXPANSION + MAX_GROWTH * self._bytes)
        if self._expansion > MAX_EXPANSION or self._expanded > allowed:
            raise name.error(
                f"the macro {name.text} expands without end, or past the limit; does it call itself?"
            )
        self.push([new for token in _placed(macro.body, name) for new in arguments.get(token.text, [token])])

    def _own_environment(self, token: Token) -> bool:
        name = self.argument(token)
        key = f"{token.text}{{{joined(name)}}}"
        if key == r"\begin{document}" and len(self.sources) == 1:
            self.macros.drop_groups()
        elif joined(name) != "document":
            (self.macros.enter if token.text == r"\begin" else self.macros.leave)(joined(name))
        if key in self.macros:
            self._call(token._replace(text=key), self.macros[key])
        else:
            self.push([token._replace(text="{"), *name, token._replace(text="}")])
        return key in self.macros

    def _input(self, command: Token) -> None:
        self.optional(command)
        name = self.argument(command)
        if len(name) == 1 and name[0].spaced:  # TeX's own form, without braces.
            while (token := self.sources[-1].token()) and not token.spaced and len(token.text) == 1:
                name.append(token)
            self.push([token] if token else [])
        path = self._expand_name(name)
        if command.source.path.suffix in (".sty", ".cls") and not self.find(path, ".tex"):
            return  # A package may input a file of the TeX installation.
        self.open(path, command).is_imported = command.text.startswith(r"\subfile")

    def _import_file(self, command: Token) -> None:
        self._take("*")
        path = Path(*(self._expand_name(self.argument(command)) for _ in range(2)))
        if not command.text.startswith(r"\sub") and (self.root / path).parent.is_dir():
            path = (self.root / path).absolute()
        self.open(str(path), command).is_imported = True

    def _branch_on_file(self, command: Token) -> None:
        name, present, absent = (self.argument(command) for _ in range(3))
        if command.text == r"\InputIfFileExists":
            present += [*tokens(r"\input{", command), *name, *tokens("}", command)]
        self.push(present if self.find(self._expand_name(name), ".tex") else absent)

    def _expand_name(self, name: list[Token]) -> str:
        return joined(self._expand_tokens(name)).strip(' "')

    def _end_file(self, command: Token) -> None:
        if not (self.macros.is_conditional or command.source.is_markdown):
            command.source.truncate_after(command)

    def _iffalse(self, command: Token) -> None:
        depth = 1
        while depth:
            self.sources[-1].skip_prose()
            if not (token := self.sources[-1].token()):
                if command.source.path in self.preamble_paths:  # It has no displays to hide.
                    return
                raise command.error(r"this \iffalse has no \fi")
            depth += opens_conditional(token) - (
                token.text == r"\fi" or (token.text == r"\else" and depth == 1)
            )

    # ---------------------------------------------------------------- defining one

    def _define(self, name: str, body: list[Token], *form: object) -> None:
        # Left unexpanded, a macro would hide the file that it inputs or the display that it holds.
        computes = _computes(body) and not any(
            token.text in (*_INPUTS, *_IMPORTS, r"\[", "$$") for token in body
        )
        if name.startswith("\\") and name not in (r"\begin", r"\end", r"\csname"):
            self._set(name, Macro(None if computes else _with_parameters(body), *form))  # type: ignore[arg-type]

    def _set(self, name: str, macro: Macro) -> None:
        self.macros.define(name, macro, self._global)

    def _signature(self, command: Token) -> tuple[str, tuple[tuple[str, ...], ...], list[Token] | None]:
        self._take("*")
        name = joined(self.argument(command)).strip()
        count = joined(self.optional(command) or []).strip() or "0"
        if not re.fullmatch("[0-9]", count):
            raise command.error(f"{name} takes from 0 to 9 arguments, not {count[:20]}")
        return name, ((),) * (int(count) + 1), self.optional(command)

    def _newcommand(self, command: Token) -> None:
        name, *form = self._signature(command)
        body = self.argument(command)
        known = self.macros.get(name)
        if command.text != r"\providecommand" or known is self.macros.supplied.get(name):
            self._define(name, body, *form)

    def _environment(self, command: Token) -> None:
        name, *form = self._signature(command)
        self._define_environment(name, self.argument(command), self.argument(command), *form)

    def _define_environ(self, command: Token) -> None:
        name, *form = self._signature(command)
        self._define_environment(name, *_split_at(self.argument(command), r"\BODY"), *form)

    def _define_xparse_environment(self, command: Token) -> None:
        name, specification, begin, end = (self.argument(command) for _ in range(4))
        takes_body = joined(specification).endswith("b")
        form = _parse_specification(specification[: -1 if takes_body else None])
        if form and takes_body:
            begin, after = _split_at(_with_parameters(begin), f"#{len(form[0])}")
            end = after + end
        # Without a definition, the environment is an unknown one, whose formulas are counted as unread.
        if form:
            self._define_environment(joined(name).strip(), begin, end, *form)

    def _define_environment(self, name: str, begin: list[Token], end: list[Token], *form: object) -> None:
        # A new look for a standard display changes nothing in its formulas.
        if name.rstrip("*") not in v.DISPLAYS:
            self._define(rf"\begin{{{name}}}", begin, *form)
            self._define(rf"\end{{{name}}}", end)

    def _document_command(self, command: Token) -> None:
        name, specification, body = (self.argument(command) for _ in range(3))
        if form := _parse_specification(specification):
            self._define(joined(name).strip(), body, *form)
        else:
            self._set(joined(name).strip(), Macro(None))

    def _def(self, command: Token) -> None:
        name, delimiters = self._raw(command), [[]]  # type: Token, list[list[str]]
        for token in _with_parameters(self._until(("{",), command)):
            if re.fullmatch(r"#\d", token.text):
                delimiters.append([])
            else:
                delimiters[-1].append(token.text)
        body = self._until(("}",), command)
        if command.text in (r"\edef", r"\xdef") and not _computes(body):
            body = self._expand_now(body)
        if delimiters[-1][-1:] == ["#"]:  # Its last argument runs up to a brace.
            self._set(name.text, Macro(None))
        elif name.text != r"\@" and "@" not in delimiters[0]:
            self._define(name.text, body, tuple(map(tuple, delimiters)))

    def _expand_now(self, body: list[Token]) -> list[Token]:
        r"""The body of an \edef, which keeps the meanings that its macros have at the definition."""
        is_global = self._global
        try:
            return self._expand_tokens(body)
        except ManuscriptError:  # An argument lies outside the body, so the macro is one that computes.
            return tokens(r"\expandafter", body[0])
        finally:
            self._global = is_global

    def _let(self, command: Token) -> None:
        name = self._raw(command)
        self._take("=")
        meaning = self._raw(command)
        if name.text.startswith("\\") and not {"@", r"\@"} & {name.text, meaning.text}:
            self._set(name.text, self.macros.get(meaning.text) or Macro([meaning._replace(builtin=True)]))

    def _operator(self, command: Token) -> None:
        self._take("*")
        name, word = self.argument(command), self.argument(command)
        self._define(
            joined(name).strip(), [*tokens(r"\operatorname{", command), *word, *tokens("}", command)]
        )

    def _paired(self, command: Token) -> None:
        name, left, right = (joined(self.argument(command)).strip() for _ in range(3))
        self._define(name, tokens(rf"\left{left} #1 \right{right}", command), ((), ()), None, True)


def _computes(body: list[Token]) -> bool:
    return any(_CONDITIONAL.match(token.text) or token.text == "@" for token in body)


def _split_at(body: list[Token], text: str) -> tuple[list[Token], list[Token]]:
    index = next((index for index, token in enumerate(body) if token.text == text), len(body))
    return body[:index], body[index + 1 :]


def _parse_specification(
    specification: list[Token],
) -> tuple[tuple[tuple[str, ...], ...], list[Token] | None] | None:
    r"""The delimiters and default of xparse arguments, if \newcommand could declare the same arguments."""
    kinds = [token for token in specification if token.text not in ("+", "!")]
    match = re.fullmatch(r"(o|O\{.*\})?(m*)", "".join(token.text for token in kinds))
    if not match or match[0].count("O{") > 1:
        return None
    default = kinds[2 : len(kinds) - len(match[2]) - 1] if match[1] else None
    return ((),) * (bool(match[1]) + len(match[2]) + 1), default


def _placed(body: list[Token], place: Token) -> list[Token]:
    return [Token(token.text, place.source, place.offset, token.spaced, token.builtin) for token in body]


def _with_parameters(body: list[Token]) -> list[Token]:
    """Makes one token of "#1", and halves "##"."""
    found, rest = [], iter(body)
    for token in rest:
        after = next(rest, token).text if token.text == "#" else "#"
        found.append(token if after == "#" else token._replace(text="#" + after))
    return found
