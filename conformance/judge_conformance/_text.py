"""Keep other people's text as plain text, in a terminal, a CI log and Markdown."""

import re

from judge_client._cli.running import escape_ci_commands


def printable(line: str) -> str:
    """Escape a line's invisible characters, which may be a fault's cause, and any CI command."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
    return escape_ci_commands(text)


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
