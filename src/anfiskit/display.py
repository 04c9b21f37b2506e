"""How a notebook shows models and results: as the start of their reports."""


class Displayed:
    """A base for a system or a result."""

    def _repr_html_(self) -> str:
        return _preview(self)


class DisplayedWhenFitted:
    """A base for an estimator. Until it has rules, scikit-learn's own view of it stands."""

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        fitted = hasattr(self, "system_") or hasattr(self, "systems_")
        return {"text/plain": repr(self)} | ({"text/html": _preview(self)} if fitted else {})


def _preview(shown: object) -> str:
    from anfiskit.reports.notebook import preview

    return preview(shown)
