"""An error or a statement can quote a connection string."""

import re

# HDFS takes no password, and its port with an @ further on, as in a partition's value, would look like one.
_IN_URL = re.compile(r"(?<=://)(?<!hdfs://)[^\s/]*:[^\s]*@")
_ASSIGNED = re.compile(
    r"""((?:password|passwd|pwd|secret|token|(?:access|api|secret)[._-]?key)(?:['"]\s*[=:]|\s*=)\s*)('[^']*'|"[^"]*"|[^\s;&]+)""",
    re.IGNORECASE,
)


def without_logins(text: str) -> str:
    return _IN_URL.sub("…@", text)


def without_secrets(text: str) -> str:
    return _ASSIGNED.sub(r"\1…", without_logins(text))
