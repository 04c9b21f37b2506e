// What only the browser can do. Everything about models happens in Python.
"use strict";

const send = (name, value) => Shiny.setInputValue(name, value, { priority: "event" });
const press = (name, value) => send("press", { name, value });

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-press]");
  if (button) press(button.dataset.press, button.dataset.value);
});

// The server refuses a large upload too, but only here can it be explained before it is sent.
document.addEventListener("change", (event) => {
  const [file] = event.target.files ?? [];
  if (file?.size > Number(event.target.dataset.limit)) {
    event.stopPropagation();
    event.target.value = "";
    press("too_large", file.name);
  }
}, { capture: true });

// One case is on its way at a time, so a drag never builds a queue of stale figures.
let isWaiting = false;
let hasMoved = false;

function sendCase() {
  if (isWaiting || !hasMoved) return;
  [isWaiting, hasMoved] = [true, false];
  send("case", [...document.querySelectorAll(".dial")].map((dial) => {
    const box = dial.querySelector("[type=number], select");
    return [dial.dataset.name, box.type === "number" ? box.valueAsNumber : box.value];
  }));
}

document.addEventListener("input", ({ target }) => {
  const dial = target.closest(".dial");
  if (!dial) return;
  for (const twin of dial.querySelectorAll("input")) if (twin !== target) twin.value = target.value;
  hasMoved = true;
  sendCase();
});

$(document).on("shiny:idle", () => {
  isWaiting = false;
  sendCase();
});

// Errors in rule text are given by line.
const text = document.getElementById("rule_text");
const lineNumbers = document.getElementById("line_numbers");

$(text).on("input change", () => {
  lineNumbers.textContent = text.value.split("\n").map((_, line) => line + 1).join("\n");
});
$(text).on("input change scroll", () => (lineNumbers.scrollTop = text.scrollTop));

// A tab's work ends with the tab. Only typed rules cannot be had again by a click.
const askBeforeLeaving = (event) => event.preventDefault();
text.addEventListener("input", () => window.addEventListener("beforeunload", askBeforeLeaving));

Shiny.addCustomMessageHandler("progress", ({ share }) => {
  const bar = document.querySelector("#status progress");
  if (bar && share < 1) bar.value = share;
  else bar?.removeAttribute("value"); // what follows the counted steps has no measure
});

Shiny.addCustomMessageHandler("reveal", ({ id }) => {
  $(document.getElementById(id)).one("shiny:value", ({ target }) => {
    setTimeout(() => target.scrollIntoView());
  });
});

Shiny.addCustomMessageHandler("save", ({ name, text }) => {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});
