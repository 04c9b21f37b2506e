// What only the browser can do. The server holds all the work, and draws every part of the page.
//
//   data-url      on the body or a form: the view that takes the actions within it
//   data-action   on a button: the action that it asks for; data-entries overrule its form's
//   data-live     on a form: the action that follows each change
//   data-loads    on an element: the action that fills it, once it is in the page
//   data-picks    on a menu: the kind of item that it chooses
//   data-closes   on a button or a link: the job or the message that it ends

const RETRY_MS = 1000, BUSY_MS = 150, IDLE_MS = 2000;
const byId = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const on = (type, selector, handle) => document.addEventListener(type, (event) => {
  const element = event.target.closest?.(selector);
  if (element) handle(element, event);
}, { capture: true });

history.replaceState(null, "", document.body.dataset.url + location.hash);
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Send until the server answers, so that a dropped connection loses nothing.
async function post(element, path, body) {
  const url = new URL(element.closest("[data-url]").dataset.url, location);
  url.pathname += `/${path}`;
  for (;;) {
    try {
      const response = await fetch(url, { method: "POST", body });
      const reply = response.ok ? await response.json() : {};
      byId("offline").hidden = true;
      if (response.status === 410) byId("gone").hidden = false;
      return reply;
    } catch {
      byId("offline").hidden = false;
      await pause(RETRY_MS);
    }
  }
}

function entriesOf(form) {
  const entries = {};
  for (const { name, type, value, checked } of form?.querySelectorAll("[name]") ?? []) {
    entries[name] ??= [];
    if (checked || !["checkbox", "radio"].includes(type)) entries[name].push(value);
  }
  return entries;
}

async function act(element, action, message = {}) {
  const { panels = {}, go } = await post(element, action, JSON.stringify(message));
  keepingFocus(() => {
    for (const [id, html] of Object.entries(panels)) if (byId(id)) byId(id).outerHTML = html;
  });
  load();
  if (go) leaveFor(go);
}

function keepingFocus(change) {
  const { id } = document.activeElement;
  change();
  if (id && document.activeElement === document.body) byId(id)?.focus({ preventScroll: true });
}

// One change is on its way at a time, so a drag never builds a queue of stale figures.
const sending = new Map();
const isDue = new Set();

function sendLatest(key, send) {
  isDue.add(key);
  if (sending.has(key)) return;
  sending.set(key, (async () => {
    while (isDue.delete(key)) await send();
    sending.delete(key);
  })());
}

const unsaved = () => [...sending].filter(([key]) => byId(key)).map(([, done]) => done);
const saved = () => Promise.all(unsaved());
addEventListener("beforeunload", (event) => {
  if (!byId("offline").hidden && unsaved().length) event.preventDefault();
});

let isLeaving = false;

async function leaveFor(url) {
  isLeaving = true;
  await saved();
  if (url === document.body.dataset.url) location.reload();
  else location.assign(url);
}

function load() {
  for (const element of document.querySelectorAll("[data-loads]")) {
    const action = element.dataset.loads;
    delete element.dataset.loads;
    sendLatest(`load ${action}`, () => act(document.body, action));
  }
}

function showFault() {
  const fault = document.querySelector("form .fault");
  (document.querySelector("[aria-invalid]") ?? fault)?.focus();
  fault?.scrollIntoView({ block: "center" });
  return fault;
}

on("input", "form[data-live]", (form, { target }) => {
  const field = target.closest(".field");
  if (target.type === "search") {
    for (const label of field.querySelectorAll("[role=group] label")) {
      label.hidden = !label.textContent.toLowerCase().includes(target.value.toLowerCase());
    }
    return;
  }
  if (field?.matches(".several")) {
    field.querySelector("summary").textContent = entriesOf(field)[target.name].join(", ");
  }
  if (field?.matches(".slider")) {
    for (const twin of field.querySelectorAll("input")) if (twin !== target) twin.value = target.value;
  }
  const { id, dataset } = form;
  sendLatest(id, () => act(byId(id), dataset.live, { entries: entriesOf(byId(id)) }));
});

on("submit", "form", (_, event) => event.preventDefault());

on("click", "button[data-action]", async (button, event) => {
  const { action, asks } = button.dataset;
  if (event.detail > 1 || (asks && !confirm(asks))) return;
  await saved();
  button = byId(button.id) ?? button; // it may have been drawn again
  const { form, value } = button;
  const entries = { ...entriesOf(form), ...JSON.parse(button.dataset.entries ?? "{}") };
  const place = form ?? (button.isConnected ? button : document.body);
  await act(place, action, { value, entries, submitted: Boolean(form) });
  if (form) showFault();
  refreshStatus();
});

// A link waits for what was just typed, since its page or its file depends on that.
on("click", "a[href]", async (link, event) => {
  if (link.download && event.detail > 1) return event.preventDefault();
  if (link.download) setTimeout(refreshStatus, BUSY_MS);
  if (!unsaved().length || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  await saved();
  link.cloneNode().click();
});

on("change", "[data-picks]", (menu) => {
  const url = new URL(location);
  url.searchParams.delete("result");
  url.searchParams.set(menu.dataset.picks, menu.value);
  sessionStorage.focus = menu.id;
  leaveFor(url);
});

// The server refuses a large upload too, but only here can it be explained before it is sent.
on("change", "#upload", async (input) => {
  const files = [...input.files];
  input.value = "";
  const uploads = files.map((file) => file.size > Number(input.dataset.limit)
    ? act(input, "too_large", { value: file.name })
    : post(input, `upload/${encodeURIComponent(file.name)}`, file));
  sendLatest(input.id, () => Promise.all(uploads));
  await Promise.all(uploads);
  refreshStatus();
});

// An open list of choices closes at Escape, and Enter in its search box submits nothing.
on("keydown", ".several details", (list, event) => {
  if (event.key === "Enter" && event.target.type === "search") event.preventDefault();
  if (event.key !== "Escape") return;
  list.open = false;
  list.querySelector("summary").focus();
});

on("click", "[data-closes]", (element) => refreshStatus(element.dataset.closes));

let timer, shownStatus;

async function refreshStatus(close) {
  if (isLeaving) return;
  const isSeen = close || !document.hidden;
  const reply = isSeen ? await post(document.body, "status", JSON.stringify({ close })) : {};
  if (reply.go) return leaveFor(reply.go);
  if (reply.status !== undefined && reply.status !== shownStatus) {
    keepingFocus(() => (byId("status").innerHTML = shownStatus = reply.status));
  }
  for (const bar of byId("status").querySelectorAll("progress")) {
    const share = reply.shares?.[bar.dataset.task];
    if (share) bar.value = share;
    else bar.removeAttribute("value");
  }
  clearTimeout(timer);
  timer = setTimeout(refreshStatus, document.querySelector(".working") ? BUSY_MS : IDLE_MS);
}

document.addEventListener("visibilitychange", () => refreshStatus());

// Faults in rule text are given by line.
function numberLines(text) {
  byId("line_numbers").textContent = text.value.split("\n").map((_, k) => k + 1).join("\n");
}
on("input", "#rule_text", numberLines);
on("scroll", "#rule_text", (text) => (byId("line_numbers").scrollTop = text.scrollTop));
if (byId("rule_text")) numberLines(byId("rule_text"));

byId(sessionStorage.focus)?.focus();
delete sessionStorage.focus;
// On a phone the result is below its form.
const result = document.querySelector(".results");
if (!showFault() && result?.getBoundingClientRect().top > innerHeight / 2) result.scrollIntoView();
load();
refreshStatus();
