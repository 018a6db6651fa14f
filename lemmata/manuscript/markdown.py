"""Translates Markdown and its dialects to TeX with the same line numbers."""

from __future__ import annotations

import re

#: The text of a lemmata comment, after its opening `%` or `<!--`.
DIRECTIVE = re.compile(r"%*\s*lemmata\s*:(.*)", re.IGNORECASE)

_DISPLAY_START = r"(?:\$\$|\\\[|\\begin)"
#: Any character that opens no other display.
_IN_DISPLAY = r"(?:(?!\$\$|(?<=\s)\\\\\[\s).)"
_PARTS = re.compile(
    r"""^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?
            (?P<fence>`{3,}(?=[^`\n]*$)|~{3,}|:{3,}(?=[ ]?\{(?:math|include|code[\w-]*)\}))(?P<info>[^\n]*)
            (?P<code>.*?)(?:(?P<fence_end>^[ \t>]*(?P=fence)[`~:]*[ \t]*$)|\Z)
      | (?P<quote>(?:^[ \t]*>[ \t>]*DISPLAY|(?<=\n\n)[ \t]*>)[^\n]*(?:\n[ \t]*>[^\n]*)*)
      | \$`(?P<inline>[^`\n]{1,500})`\$
      | (?<!`)(?P<ticks>`{1,2})(?![^`$\\\n]{0,200}'[^`\n]{0,300}?DISPLAY)[^`\n][^\n]{0,500}?(?P=ticks)
      | <!--(?P<comment>.*?)(?:(?P<comment_end>-->)|\Z)
      | (?P<escaped>(?<!\\)\\\\\[(?![-\d. ]+[a-z]{2}\])CONTENT{0,5000}?\\\\\]
            | (?<!\\)\\\\begin\{(?P<environment>[\w*]+)\}CONTENT{0,5000}?\\\\end\{(?P=environment)\})
      | (?:\{%-?|\{\{[<%])[ ]*(?P<tag>highlight|comment|katex|math|latex|equation)\b(?P<options>[^}\n]*)\}\}?
            (?P<tagged>.{0,20000}?)(?:\{%-?[ ]*end|\{\{[<%][ ]*/)(?P=tag)[^}\n]*\}\}?
      | <script[ ]+type=.math/tex;[ ]*mode=display.>(?P<script>.{0,20000}?)</script>
      | ^(?P<indent>[ \t]*)\.\.[ ]math::(?P<rst>[^\n]*(?:\n+(?P=indent)[ \t]+[^\n]*)*)
      | \$\$[ \t]*\{\#(?P<quarto>[\w:.-]+)[^}\n]{0,200}\}
      | \(\\\#(?P<bookdown>[\w:./-]+)\)
      | (?:\{\{<[ \t]*include|\{%-?[ ]*include_relative)[ \t]+"?(?P<included>[^\s">]+)"?[ \t]*(?:>\}\}|-?%\})
      | \{%-?[ ]*include[ ]+(?P<jekyll>[\w./-]+\.(?:md|markdown|tex))[^}\n]*\}
      | (?P<character>(?<!\\)\\_|&(?:lt|gt|amp);)""".replace("DISPLAY", _DISPLAY_START).replace(
        "CONTENT", _IN_DISPLAY
    ),
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_CHARACTERS = {r"\_": "_", "&lt;": "<", "&gt;": ">", "&amp;": "&"}
_OPTION = re.compile(r"^[ \t]*:([\w-]+):[ \t]*(.*)$", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A\s*^[ \t]*---\n.*?^[ \t]*---$", re.MULTILINE | re.DOTALL)
_CALLOUT = re.compile(r"note|tip|warning|danger|admonition|ad-\w+")
_CHILD_DOCUMENTS = re.compile(r"\bchild\s*[=:]\s*(c\([^)]*\)|\[[^]]*\]|\S+)")
#: In braces, a fence names a language or a directive. Every other directive holds Markdown.
_CODE_FENCE = re.compile(
    r"[.=].*|code.*|r|python\d?|julia|bash|z?sh|sql|js|ojs|stan|stata|sas|r?cpp|cc?|fortran\d*|perl|ruby|"
    r"octave|matlab|s?css|mermaid|dot|graphviz|tikz|literalinclude|sourcecode|verbatim|embed|comment|cat"
)


def translate_markdown(text: str) -> str:
    return _PARTS.sub(_translate_part, text)


def _translate_part(match: re.Match[str]) -> str:
    newlines = "\n" * match[0].count("\n")
    if match["fence"]:
        return _translate_fence(match["info"].strip(), match["code"], is_closed=bool(match["fence_end"]))
    if match["quote"]:
        return translate_markdown(re.sub(r"(?m)^[ \t]*(?:>[ \t]?)+", "", match["quote"]))
    if match["comment"] and DIRECTIVE.match(match["comment"].lstrip("-")) and match["comment_end"]:
        # A carriage return ends a TeX comment and starts no line.
        return "%" + " ".join(match["comment"].strip("-").split()) + "\r" + newlines
    if match["comment"] and not match["comment_end"]:
        return _expose_unclosed(match["comment"])
    if match["inline"]:
        return f"${match['inline']}$"
    if match["escaped"]:
        # Markdown halves the backslashes before MathJax reads them. Some authors double only the delimiters.
        return translate_markdown(re.sub(r"\\(\\(?=[^\s&\\])|\*)|(\\\\)", r"\1\2", match[0]))
    if match["tag"] in ("katex", "math", "latex", "equation"):
        is_inline = match["tag"] == "katex" and "display" not in match["options"]
        has_delimiters = re.search(r"\$|(?<!\\)\\[\[(]", match["tagged"])
        return match["tagged"] if has_delimiters else _delimit(match["tagged"], "$" if is_inline else "$$")
    if math := match["script"] or match["rst"]:
        return _delimit(re.sub(r"%? ?<!\[CDATA\[|%? ?\]\]>", "", math), "$$")
    if label := match["quarto"] or match["bookdown"]:
        return rf"\label{{{label}}}" + ("$$" if match["quarto"] else "")
    if match["included"] or match["jekyll"]:
        return rf"\input{{{match['included'] or '_includes/' + match['jekyll']}}}"
    return _CHARACTERS.get(match["character"], " " + newlines)


def _translate_fence(info: str, code: str, is_closed: bool) -> str:
    name, argument = re.split(r"[\s,}]|$", info.lstrip("{ "), maxsplit=1)
    name, argument = name.lower(), argument.strip()
    if name.lstrip(".") in ("math", "katex", "mathjax"):
        return _delimit((argument if info.startswith("{math}") else "") + code, "$$")
    if name in ("=latex", "=tex") or (name, argument) == ("raw", "latex"):
        return code
    newlines = "\n" * code.count("\n")
    if not (info.startswith("{") or _CALLOUT.fullmatch(name)):
        return newlines if is_closed else _expose_unclosed(code)
    if name == "include":
        return rf"\input{{{argument}}}" + newlines
    if children := _CHILD_DOCUMENTS.search(argument + "".join(re.findall(r"(?m)^#\|.*", code))):
        return "".join(rf"\input{{{path}}}" for path in re.findall(r"[\w./-]+\.\w+", children[1])) + newlines
    if _CODE_FENCE.fullmatch(name):
        return newlines if is_closed else _expose_unclosed(code)
    return translate_markdown(code)


def _expose_unclosed(text: str) -> str:
    """Keeps the displays after a fence or comment that never closes, which would hide them all."""
    return re.sub(r"<!--(\s*lemmata\s*:[^\n]*?)-->", lambda match: f"%{match[1]}\r", text)


def _delimit(math: str, delimiter: str) -> str:
    """Puts `math` between delimiters, with the label among its `:key: value` options and no others."""
    math = _FRONT_MATTER.sub(
        lambda match: re.sub(r"(?m)^[ \t]*(?=\w)", ":", match[0].replace("---", "")), math
    )
    math = _OPTION.sub(lambda option: rf"\label{{{option[2]}}}" * (option[1] in ("label", "name")), math)
    # In a math directive, a blank line separates two equations.
    math = re.sub(r"(?<=[^\s\\])[ \t]*(?=\n[ \t]*\n\s*\S)", r" \\\\", math)
    return f"{delimiter} {translate_markdown(math)} {delimiter}"
