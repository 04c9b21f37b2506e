"""The command line's names for the options that a notice mentions."""

import shlex

from anfiskit.notices import Option

# Where a flag is not simply its keyword with hyphens.
_FLAGS = {
    "complete()": "`anfiskit check --complete`",
    "exclude": "--except",
    "future": "further rows of the file",
    "missing_values": "--missing",
    "n_jobs": "--jobs",
    "positive_class": "--positive",
    "random_state": "--seed",
    "step_size": "step_size (in Python)",
    "systems_[0]": "`anfiskit show --horizon`",
}
_SWITCHES = {Option("search", "all"): "--search-all"}


def as_flag(option: Option) -> str:
    """Name an option for someone who types commands.

    >>> as_flag(Option("n_rules")), as_flag(Option("solver", "lbfgs"))
    ('--n-rules', '--solver lbfgs')
    >>> as_flag(Option("scale", True)), as_flag(Option("cumulative", False))
    ('--scale', '--no-cumulative')
    >>> as_flag(Option("lags", [0, 1])), as_flag(Option("missing", {"body mass": 0}))
    ('--lags 0,1', "--missing 'body mass=0'")
    """
    flag = _FLAGS.get(option.keyword, "--" + option.keyword.replace("_", "-"))
    match option.value:
        case None | True:
            return flag
        case False:
            return "--no-" + flag.removeprefix("--")
        case dict(codes):
            return " ".join(f"{flag} {shlex.quote(f'{k}={v}')}" for k, v in codes.items())
        case list(items) | tuple(items):
            return f"{flag} {shlex.quote(','.join(map(str, items)))}"
    return _SWITCHES.get(option) or f"{flag} {shlex.quote(str(option.value))}"
