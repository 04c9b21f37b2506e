"""The library's messages name Python's arguments. Here they get the options' names."""

import re

_SETTINGS = (
    "alpha|cumulative|cv|decimal|delay|duplicates|every|extrapolate|header|horizon|increments|"
    "level|max_evals|max_iter|membership|n_rules|n_terms|order|origins|partition|population|"
    "radius|rank_by|runs|scale|separator|solver|step|step_size|task|tol|weeks"
)
_ASSIGNED = re.compile(rf"""(?<=[ (])({_SETTINGS})=("[^"]*"|'[^']*'|True|False)""")
_SUBJECT = re.compile(rf"^({_SETTINGS})(?= (?:must be|cannot be|has \d+ counts))")
_PHRASES = {
    'search="all"': "--search-all",
    "set delay": "give --delay",
    "with complete()": "with `anfiskit check --complete`",
}


def with_options(message: str) -> str:
    """Reword a message for someone who typed options.

    >>> with_options("n_rules must be from 1 up.")
    '--n-rules must be from 1 up.'
    >>> with_options('Use solver="lbfgs", or scale=True, or cumulative=False.')
    'Use --solver lbfgs, or --scale, or --no-cumulative.'
    """
    for python, typed in _PHRASES.items():
        message = message.replace(python, typed)
    message = _SUBJECT.sub(lambda match: _option(match[1]), message)
    return _ASSIGNED.sub(lambda match: _option(match[1], match[2]), message)


def _option(setting: str, value: str = "True") -> str:
    name = setting.replace("_", "-")
    flags = {"True": f"--{name}", "False": f"--no-{name}"}
    return flags.get(value, f"--{name} {value[1:-1]}")
