"""How a notebook shows models and results."""


class Displayed:
    """A base for anything that a notebook should show as the start of its report."""

    def _repr_html_(self) -> str:
        from anfiskit.reports.notebook import preview

        return preview(self)
