"""Time the studio's sliders, in a real browser, for each figure that one moves.

    python benchmarks/studio.py

A time runs from the slider's input event to the first frame after the new figure is in the page.
It needs the dev extra, and Chromium on PATH.
"""

import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from studio_driver import Visitor, chromium, studio_at

MOVES, WARM_UP = 60, 5
MOVE = """(slider, [share, figure]) => new Promise((done) => {
  const start = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
  }).observe(document.querySelector(figure).parentNode, { childList: true });
  slider.value = Number(slider.min) + share * (slider.max - slider.min);
  slider.dispatchEvent(new Event("input", { bubbles: true }));
})"""


def milliseconds(user: Visitor, figure: str) -> np.ndarray:
    """Move each slider in turn to a random place, and time the figure's answer."""
    sliders = user["[type=range]"].all()
    shares = np.random.default_rng(0).uniform(size=WARM_UP + MOVES).tolist()
    times = [sliders[k % len(sliders)].evaluate(MOVE, [s, figure]) for k, s in enumerate(shares)]
    return np.array(times[WARM_UP:])


def main() -> None:
    """Print a table of the times."""

    def row(view: str, figure: str = "#figure") -> None:
        median, slow = np.percentile(milliseconds(user, figure), [50, 95])
        print(f"| {view} | {median:.0f} | {slow:.0f} |")

    print("| view | median (ms) | 95th percentile (ms) |\n|---|---:|---:|")
    with studio_at() as address, chromium() as browser:
        user = Visitor(browser.new_page(), address)
        user.follow("Patients (simulated) Predict")
        user.follow("Predict a column")
        user.follow("Fit a model")
        user.follow("Explore the rules")
        row("Waterfall")
        user.turn_to("Score")
        user.follow("Score", "main")
        row("Decision curve", "#measures")
        user.turn_to("Rules")
        user.unfold("Start new rules from…")
        user.follow("The example")
        user.follow("Fill the gaps")
        expect(user["#heading"]).to_contain_text("243 rules")
        expect(user[".findings"]).to_be_visible()
        for view in ("Firing", "Surface"):
            user.field(view).check()
            row(f"{view}, 243 rules")


if __name__ == "__main__":
    main()
