"""An engine's error can quote a connection string, or a statement that holds one."""

import re

_SECRET = re.compile(r"(?i)((?:password|secret|token|pwd)[\w.]*\s*=\s*)[^\s;&,]+|(?<=://)[^/\s@]+(?=@)")


def masked(text: str) -> str:
    return _SECRET.sub(r"\1***", text)
