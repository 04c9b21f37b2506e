"""The library's messages name Python's arguments. Here they get the options' names."""

import re

_SETTINGS = (
    "alpha|cumulative|cv|decimal|delay|duplicates|every|extrapolate|header|horizon|increments|"
    "level|max_evals|max_iter|membership|n_rules|n_terms|order|origins|partition|population|"
    "radius|rank_by|runs|scale|separator|solver|step|step_size|task|tol|weeks"
)
_ASSIGNED = re.compile(rf"""(?<![^ (])({_SETTINGS})=("[^"]*"|True|False|\d+(?=[ ,)]))""")
_SUBJECT = re.compile(rf"^({_SETTINGS})(?= (?:must be|must lie|cannot be|has \d+ counts))")
_PHRASES = {
    'search="all"': "--search-all",
    "must be 'auto' or ": "must be ",
    "must be None or ": "must be ",
    "set delay": "give --delay",
    "Turn cumulative off": "Give --no-cumulative",
    "name the series column. Otherwise set duplicates to": "give --series. Or give --duplicates",
    "Give those as future, or as rows": "Give those as rows",
    "Forecasting by the week may": "Forecasting with --every week may",
    "with forecaster.systems_[0]": "with `anfiskit show --horizon`",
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
    return flags.get(value, f"--{name} " + value.strip('"'))
