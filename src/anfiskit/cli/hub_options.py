"""The options that turn a forecast into a hub's submission."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from anfiskit.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.workflows.series import SeriesChoice
    from anfiskit.workflows.submissions import Submission

_hub_option = partial(Option, rich_help_panel="A hub's submission")


@dataclass(frozen=True, kw_only=True)
class Submitting:
    """Which hub, and which of its rounds."""

    tasks: Annotated[
        str | None,
        _hub_option(
            metavar="FILE.json", help="Write a submission to the hub with this tasks.json."
        ),
    ] = None
    hub: Annotated[
        bool, _hub_option("--hub", help="The same with no tasks.json, by FluSight's conventions.")
    ] = False
    reference_date: Annotated[
        str | None,
        _hub_option(metavar="DATE", help="The round. Default: the first after the newest data."),
    ] = None
    samples: Annotated[
        int | None, _hub_option(metavar="N", min=1, max=10_000, help="Add N sampled paths.")
    ] = None

    def is_wanted(self) -> bool:
        """Tell whether a submission was asked for."""
        if not (wanted := bool(self.hub or self.tasks)) and (self.reference_date or self.samples):
            raise InputError(
                "--reference-date and --samples are for a hub, so give --tasks or --hub. To "
                "forecast from a past date, give --as-of."
            )
        return wanted

    def submit(
        self,
        table: "pd.DataFrame",
        choice: "SeriesChoice",
        options: dict[str, Any],
        *,
        one_model: bool,
    ) -> "Submission":
        """Make the submission. With `one_model`, it must be of one target."""
        from anfiskit.formats.hub import Hub
        from anfiskit.workflows.submissions import submit_table

        hub = Hub.read(self.tasks, target=choice.target) if self.tasks else None
        done = submit_table(
            table, hub, choice, reference_date=self.reference_date, samples=self.samples, **options
        )
        if one_model and len(done.results) > 1:
            raise InputError("--save keeps the forecaster of one target. Choose it with --target.")
        return done
