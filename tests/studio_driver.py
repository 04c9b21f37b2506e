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
            executable_path=CHROMIUM, args=["--disable-background-networking"]
        )


class Visitor:
    """One tab. It records script errors, refusals by the page's policy, and outside requests."""

    def __init__(self, context, address):
        self.page, self.faults = context.new_page(), []
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", lambda event: self.faults.append(event))
        self.page.on("console", lambda m: m.type == "error" and self.faults.append(m.text))
        self.page.on("request", lambda r: address in r.url or self.faults.append(r.url))
        self.page.goto(address)
        self.page.evaluate("async () => { await Shiny.initializedPromise; }")

    def __getitem__(self, selector):
        self.page.bring_to_front()  # Chromium slows the tabs behind
        return self.page.locator(selector)

    def turn_to(self, screen):
        self.page.get_by_role("tab", name=screen, exact=True).click()

    def press(self, label, within="body"):
        self[within].get_by_role("button", name=label, exact=True).click()

    def upload(self, path):
        self.page.set_input_files("#upload", path)

    def open_table(self, path):
        self.upload(path)
        expect(self["#preview h1"]).to_have_text(path.name)

    def open_risk_rules(self):
        self.turn_to("Rules")
        self.press("Open the example")
        expect(self["#firing svg"]).to_be_visible()

    def slider(self, name):
        return self.page.get_by_role("slider", name=name, exact=True)

    def download(self, label, folder, within="body"):
        with self.page.expect_download() as started:
            self.press(label, within)
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def python(self, place):
        return self[f"{place} .takeaways pre"].text_content()
