"""Whether HTCondor will take a knob's value as it was meant.

Its config parser stores any text. A daemon then dies of a bad number, or ignores a bad expression.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

from entrypoint.startup.config import typography


def _names(*patterns: str) -> str:
    """Not compiled, since most starts have no knob to check."""
    return "|".join(patterns)


# HTCondor's table of knobs gives the type of most numbers and flags. These lists have what it does not say.
# Policy is checked only where it is used: elsewhere, a macro that it builds on may be empty.
EXPRESSIONS = {
    "head": _names(r"NEGOTIATOR_((PRE|POST)_JOB_RANK|(JOB|SLOT|SUBMITTER)_CONSTRAINT)|PREEMPTION_(RANK|REQUIREMENTS)"),
    "submit": _names(
        r"SYSTEM_PERIODIC_(HOLD|RELEASE|REMOVE|VACATE)(_(?!NAMES$)\w+)?|SUBMIT_REQUIREMENT_(?!NAMES$)\w+",
        r"START_(LOCAL|SCHEDULER|VANILLA)_UNIVERSE|APPEND_(RANK|REQUIREMENTS)|DEFAULT_RANK",
    ),
    "worker": _names(
        r"START|RANK|IS_OWNER|(SUSPEND|CONTINUE|PREEMPT|KILL|WANT_SUSPEND|WANT_VACATE)(_VANILLA)?",
        r"WANT_HOLD(_REASON|_SUBCODE)?|MAXJOBRETIREMENTTIME|SLOT_WEIGHT|MODIFY_REQUEST_EXPR_\w+|DEDICATEDSCHEDULER",
    ),
}
NUMBERS = {
    "head": _names(r"(COLLECTOR|NEGOTIATOR)_(\w+_)?(DELAY|INTERVAL|TIMEOUT)"),
    "submit": _names(r"(SCHEDD|SHADOW)_(\w+_)?(INTERVAL|TIMEOUT)|MAX_HISTORY_ROTATIONS"),
    "worker": _names(r"MEMORY|DISK|RESERVED_(DISK|MEMORY)|NUM_SLOTS(_TYPE_\d+)?|STARTER_(\w+_)?(INTERVAL|TIMEOUT)"),
}
ADVERTISING = _names(r"(MASTER|SCHEDD|STARTD|SUBMIT)_ATTRS")  # each names knobs that become attributes
GIVES_TEXT = _names(r"\w+_REASON|DEDICATEDSCHEDULER")
NEVER_QUOTED = _names(
    r"(CONDOR|COLLECTOR|NEGOTIATOR|SCHEDD)_HOST|(UID|FILESYSTEM)_DOMAIN|NETWORK_INTERFACE|CCB_ADDRESS|DAEMON_LIST",
    r"(ALLOW|DENY)_(READ|WRITE|ADMINISTRATOR|CONFIG|DAEMON|NEGOTIATOR|ADVERTISE_\w+)|QUEUE_SUPER_USERS",
    ADVERTISING,
    r"SLOT_TYPE_\d+|SEC_\w+_(METHODS|AUTHENTICATION|ENCRYPTION|INTEGRITY)",
    r"(JOB_TRANSFORM|SUBMIT_REQUIREMENT|SYSTEM_PERIODIC_\w+|GROUP)_NAMES|(MASTER|SCHEDD|STARTD)_NAME",
    r"(SCHEDD|STARTD)_CRON_(JOBLIST|\w+_(EXECUTABLE|MODE|PERIOD))|USER_JOB_WRAPPER|JOB_DEFAULT_REQUEST\w+|MAX_\w+_LOG",
)
# The table calls these numbers or flags, but they take sizes or names.
NOT_AS_TYPED = _names(r"MAX_\w+_LOG|DOCKER_LOG_DRIVER_NAME")
# These may name an attribute of the job.
PER_JOB = _names(
    r"CLAIM_WORKLIFE|MACHINEMAXVACATETIME|ASSIGN_CPU_AFFINITY|STARTER_(RLIMIT_AS|ALLOW_\w+)|MAX_TRANSFER_\w+_MB",
    r"(SCHEDD_)?ENABLE_SSH_TO_JOB|ENABLE_PEEK_JOB|SINGULARITY_JOB|USE_DEFAULT_CONTAINER",
)
# HTCondor reads only the first letter of these flags.
T_OR_F = _names(r"TRUST_UID_DOMAIN|BIND_ALL_INTERFACES|CREATE_CORE_FILES|NEGOTIATE_ALL_JOBS_IN_CLUSTER")


@dataclass(frozen=True)
class Knob:
    name: str
    value: str  # with its macros expanded
    origin: str = ""  # a file, or HTCondor's word for another source, in angle brackets
    line: int = 0
    listed: bool = False  # in HTCondor's table
    type: str = ""  # as that table has it
    limits: tuple[float, float] | None = None

    def matches(self, names: str) -> bool:
        """With or without a daemon's name before it."""
        return bool(re.fullmatch(names, self.name.rpartition(".")[2], re.IGNORECASE))


def kind(knob: Knob, roles: Collection[str], advertised: Collection[str]) -> str | None:
    """What its value has to be. None for a name that may be the user's own macro."""
    if knob.type in ("INT", "LONG", "DOUBLE", "BOOL") and not knob.matches(NOT_AS_TYPED):
        return "flag" if knob.type == "BOOL" else "number"
    if any(knob.matches(NUMBERS[role]) for role in roles):
        return "number"
    if any(knob.matches(EXPRESSIONS[role]) for role in roles):
        return "attribute" if knob.matches(GIVES_TEXT) else "policy"
    if knob.name.upper() in advertised:
        return "attribute"
    if knob.type == "PATH" or knob.matches(NEVER_QUOTED):
        return "plain"
    return "text" if knob.listed or knob.name == "export" else None


def fault(knob: Knob, kind: str | None) -> str | None:
    """The cause and the fix, if there is one."""
    if knob.name == "export":
        return "is a shell's word, which hides the knob after it. Remove it"
    if kind in ("number", "flag", "policy", "attribute"):
        cause = _misread(knob, kind)
        return cause and (_slip(knob.value) or cause)
    inside = {"plain": ".*", "text": r"true|false|\d+"}.get(kind or "")
    if inside and re.fullmatch(rf"""(["'])({inside})\1""", knob.value, re.IGNORECASE):
        return "has quotes, which HTCondor keeps as part of the value. Remove them"
    return None if "\n" in knob.value else _slip(knob.value)  # a block has a syntax of its own


def _slip(value: str) -> str | None:
    if re.search(r"^#\s|\s#(?!\d)", typography.unquoted(value)):
        return "ends in a comment, which HTCondor keeps as part of the value. Move it to a line of its own"
    return typography.odd_character(value)


def _misread(knob: Knob, kind: str) -> str | None:
    value = knob.value
    # What is left of a macro is filled in for each job.
    if value.lower() in ("", "true", "false") or "$" in typography.unquoted(value):
        return None
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", value, re.ASCII):
        low, high = knob.limits or (float(value),) * 2
        return None if low <= float(value) <= high else f"is out of range. Give from {low:.10g} to {high:.10g}"
    if knob.matches(T_OR_F) and value[0] in "tTfF":
        return None
    result = _evaluate(value)
    if kind == "attribute":
        return "is not a ClassAd expression. Put text in double quotes" if result == "invalid" else None
    if result == "text" or re.fullmatch("'[^']*'", value):
        return "has quotes, which make it text. Remove them"
    if kind != "number" and value.lower() in ("yes", "no", "on", "off"):
        return "is neither true nor false. Write one of those"
    if kind == "policy":
        return "is not a ClassAd expression. Check its brackets, quotes and operators" if result == "invalid" else None
    if result == "invalid" or (value.isidentifier() and not knob.matches(PER_JOB)):
        if kind == "flag":
            return "is neither true nor false. Write one of those"
        unit = ", in MiB" if knob.matches("MEMORY|RESERVED_(DISK|MEMORY)") else ""
        return f"is not a number. Write one with no unit{unit}"
    return None


def _evaluate(text: str) -> str:
    import classad2  # only now, since most starts have no expression to check

    try:
        return "text" if isinstance(classad2.ExprTree(text).eval(), str) else "other"
    except (classad2.ClassAdException, ValueError):
        return "invalid"
