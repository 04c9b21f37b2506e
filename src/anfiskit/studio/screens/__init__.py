"""The studio's screens, and the views that are parts of them."""

from anfiskit.studio.screens.data import DataScreen
from anfiskit.studio.screens.explorer import Explorer
from anfiskit.studio.screens.fit import FitScreen
from anfiskit.studio.screens.forecast import ForecastScreen
from anfiskit.studio.screens.rules import RulesScreen
from anfiskit.studio.screens.score import ScoreScreen, Threshold
from anfiskit.studio.view import View

SCREENS = (DataScreen, ForecastScreen, FitScreen, RulesScreen, ScoreScreen)
VIEWS: dict[str, type[View]] = {view.name: view for view in (*SCREENS, Explorer, Threshold)}
