"""A server's error, which is often pages of Java, as one short error of ours."""

import re

from recovery.model.errors import EngineFailure, InvalidQuery, RecoveryError, Refused
from recovery.model.secrets import without_secrets

MAX_LENGTH = 600
# The statement, its plan and stack frames come after the cause.
_DETAIL = re.compile(r"\n\s*(?:== SQL|at [\w$./]+[.(]|'?[A-Z]\w+ .*\n\s*[+:]- |Driver stacktrace)|;\n")
_WRAPPERS = re.compile(
    r"Error (?:while \w+ statement|running query): |FAILED: |Error operating \w+: "
    r"|\b(?:[a-z]\w*\.){2,}[\w$]+(?:Exception|Error): "
)
_DENIED = re.compile(
    r"Permission denied: (?:user\b|Principal\b).*"  # HDFS, Ranger, SQL standard authorization
    r"|Insufficient privileges to execute .*"  # a command outside hive.security.command.whitelist
    r"|No privilege '.*|User \S+ does not have privileges for .*|The required privileges: .*"  # legacy, Sentry
    r"|AccessControlException\b:? .*|AccessDeniedException: .*|\S+ \(Permission denied\)"
)
_REJECTED = re.compile(r"Error while compiling statement|\b\w*(?:Parse|Semantic|Analysis|NoSuch\w+)Exception\b")
# Both engines also report a failing metastore or file system as a failure to analyse.
_OUTAGE = re.compile(
    r"\b(?:Meta|TTransport|Connect|Socket\w*|IO|Lock)Exception\b|Unable to (?:fetch table|instantiate)"
)


def statement_failure(message: str) -> RecoveryError:
    headline = _DETAIL.split(message, maxsplit=1)[0]
    causes = "\n".join([headline, *re.findall(r"^Caused by: (.*)", message, re.M)])
    rejected = _REJECTED.search(headline) and not _OUTAGE.search(causes)
    if "ParseException" not in headline and (denied := _DENIED.search(causes)):
        return Refused(
            f"This login lacks a privilege. {_shorten(denied[0])}", "ask the server's administrators to grant it"
        )
    if rejected:
        return InvalidQuery(_shorten(headline), "correct the statement")
    return EngineFailure(f"The statement failed: {_shorten(headline)}", "see the server's log for the whole error")


def _shorten(text: str) -> str:
    text = without_secrets(" ".join(_WRAPPERS.sub("", text).split()))
    if text in ("", "null"):
        return "the server gave no reason"
    return text if len(text) <= MAX_LENGTH else f"{text[:MAX_LENGTH]}..."
