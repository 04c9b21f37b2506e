"""Start a studio and use it as a person does. The tests and the benchmark share this."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# Only a failure waits this long. It allows for compiling the kernels on a loaded machine.
PATIENCE_MS = 180_000


@contextmanager
def studio_at(*arguments, **options):
    """Run `anfiskit studio`, and give its address."""
    command = [sys.executable, "-m", "anfiskit", "studio", "--no-browser", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", **options) as process:
        try:
            yield re.fullmatch(r"The studio is at (\S+)\n", process.stderr.readline())[1]
        finally:
            process.terminate()
            said = process.communicate()[1]
    assert "Traceback" not in said, said


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-background-networking", "--disable-gpu"]
        )


class Visitor:
    """One tab. It records script errors, refusals by the page's policy, and outside requests."""

    def __init__(self, page, address):
        self.page, self.faults = page, []
        self._listeners = {
            "pageerror": lambda event: self.faults.append(event),
            "console": lambda m: m.type == "error" and self.faults.append(m.text),
            "request": lambda r: address in r.url or self.faults.append(r.url),
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)
        page.set_default_timeout(PATIENCE_MS)
        page.goto(address)

    def close(self):
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def control(self, label, within="body"):
        """Find a button or a link by its words."""
        words = re.compile(rf"^\s*{re.escape(label)}\s*$")
        return self[within].locator("button, a").filter(has_text=words, visible=True)

    def press(self, label, within="body"):
        self.control(label, within).click()

    def follow(self, label, within="body"):
        """Press something, and wait for the page that it leads to, after any job."""
        with self.page.expect_event("load"):
            self.press(label, within)

    def turn_to(self, screen):
        self.follow(screen, "#menu")

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def unfold(self, summary):
        self.page.get_by_text(summary, exact=True).click()

    def tick(self, id_, *choices):
        """Tick or untick choices in a field that takes several."""
        self[f"#{id_}"].click()
        for choice in choices:
            self[f"#{id_}_field"].get_by_role("checkbox", name=choice, exact=True).click()
        self.page.keyboard.press("Escape")

    def upload(self, path):
        self.page.set_input_files("#upload", path)

    def open(self, path):
        if not self["#upload"].count():
            self.turn_to("Workspace")
        with self.page.expect_event("load"):
            self.upload(path)

    def open_risk_rules(self):
        self.turn_to("Rules")
        self.follow("The example")

    def slider(self, name):
        return self.page.get_by_role("slider", name=name, exact=True)

    def download(self, label, folder, within="body"):
        with self.page.expect_download() as started:
            self.press(label, within)
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def python(self, place="main"):
        return self[f"{place} .files pre"].first.text_content()
