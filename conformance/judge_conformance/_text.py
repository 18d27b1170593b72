"""Keeps other people's text as text, in a terminal, a CI log and Markdown."""

import re

# What GitHub Actions and Azure Pipelines take for a command.
_CI_COMMAND = re.compile(r"(?<![^\n])(\s*):(?=:)|#(?=#(?:vso)?\[)")


def printable(line: str) -> str:
    """The line with control characters, and the start of a CI command, spelled as escapes."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
    return _CI_COMMAND.sub(lambda match: f"{match[1] or ''}\\x{ord(match[0][-1]):x}", text)


def code_span(text: str) -> str:
    """Markdown that shows the text as it is, in a paragraph or a list."""
    text = printable(text)
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def code_block(lines: list[str]) -> str:
    text = "\n".join(map(printable, lines))
    fence = _fence(text, 3)
    return f"{fence}text\n{text}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
