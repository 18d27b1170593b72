"""Keep other people's text as plain text, in a terminal, a CI log and Markdown."""

import re

# The first character of what GitHub Actions or Azure Pipelines would run as a command.
_CI_COMMAND = re.compile(
    r"""
    (?<![^\n]) (?P<indent>\s*) :(?=:)    # "::" at the start of a line
    | \#(?=\#(?:vso)?\[)                 # "##[" or "##vso[" anywhere
    """,
    re.VERBOSE,
)


def printable(line: str) -> str:
    """Return the line with its control characters, and the start of any CI command, escaped."""
    text = "".join(map(_escape_control, line))
    return _CI_COMMAND.sub(_escape_command, text)


def _escape_control(char: str) -> str:
    return char if char.isprintable() else ascii(char)[1:-1]


def _escape_command(match: re.Match[str]) -> str:
    indent = match["indent"] or ""
    first_char = match[0][-1]
    return f"{indent}\\x{ord(first_char):x}"


def code_span(text: str) -> str:
    """Return Markdown that shows the text as it is, in a paragraph or a list."""
    text = printable(text)
    if "`" not in text:
        return f"`{text}`"
    fence = _fence(text, shortest=1)
    return f"{fence} {text} {fence}"


def code_block(lines: list[str]) -> str:
    text = "\n".join(map(printable, lines))
    fence = _fence(text, shortest=3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    """Return more backticks than stand together in the text, so that it cannot end the fence."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(shortest, longest_run + 1)
