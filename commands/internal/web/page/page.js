// Fetches the view that the address names, and keeps it fresh. Every piece of
// HTML comes from the server's templates: nothing here builds any.

const EVERY_MS = 1000;
const TYPING_MS = 200;
// With EVERY_MS, how soon a silent ledger shows as such.
const SILENT_MS = 1500;
const GIVE_UP_MS = 10000;

// A gateway's page has a cookie instead.
const token = new URLSearchParams(location.search).get("token");
const trusted = window.trustedTypes?.createPolicy("view", { createHTML: (html) => html });
const byId = (id) => document.getElementById(id);

// Notes that were typed and not sent, by the id of their field.
const drafts = new Map();
// How far the page was scrolled, by the entry in the browser's history.
const places = new Map();
// The route on the screen, its version and its entry.
let shown = {};
// Why the last pulse, and the last view, did not come.
const problems = { pulse: "", view: "" };
let request, typing;

const route = () => (location.hash.startsWith("#/") ? location.hash.slice(1) : "/");
const pathOf = (route) => route?.split("?")[0];

function address(path) {
  const url = new URL(path, location.origin);
  if (token) url.searchParams.set("token", token);
  return url;
}

// merge makes old look like fresh, and keeps every node that it can. So focus,
// selection, typed text and open details survive. Elements pair up by id.
function merge(old, fresh) {
  const ids = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  let at = old.firstChild;
  for (const node of [...fresh.childNodes]) {
    let twin = node.id ? byId(node.id) : at;
    if (twin?.parentNode !== old || twin.nodeName !== node.nodeName || twin.id !== node.id) twin = null;
    if (!twin) {
      old.insertBefore(node, at);
      continue;
    }
    at = dropUntil(at, twin).nextSibling;
    update(twin, node);
  }
  dropUntil(at, null);
}

function dropUntil(node, end) {
  while (node && node !== end) {
    const next = node.nextSibling;
    node.remove();
    node = next;
  }
  return end;
}

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("input, select, textarea, [data-own]")) return;
  for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  merge(old, fresh);
}

function show(html, wanted) {
  const fresh = new DOMParser().parseFromString(trusted?.createHTML(html) ?? html, "text/html");
  const arrived = pathOf(wanted) !== pathOf(shown.route);
  const moved = wanted !== shown.route && wanted !== shown.typed;
  const focused = document.activeElement;
  const holder = focused?.closest("form[tabindex], article");
  if (arrived) byId("main").replaceChildren();
  // A filter that nobody typed, such as one gone back to, sets the fields.
  else if (moved) byId("filter")?.remove();
  for (const id of ["nav", "main", "footer"]) merge(byId(id), fresh.getElementById(id));
  for (const [id, text] of drafts) if (byId(id) && !byId(id).value) byId(id).value = text;

  const heading = document.querySelector("h1");
  document.title = `${heading.textContent} · planledger`;
  if (shown.route && (arrived || (moved && byId("filter")))) {
    heading.focus({ preventScroll: true });
    scrollTo(0, places.get(history.state) ?? 0);
  } else if (focused && (!focused.isConnected || focused.disabled)) {
    (holder?.isConnected ? holder : heading).focus({ preventScroll: true });
  }
}

function report(source, problem = "") {
  problems[source] = problem;
  const worst = problems.pulse || problems.view;
  const state = worst ? "Offline" : shown.route === route() ? "Live" : "Loading";
  const warning = worst && `What is shown may be out of date. ${worst}`;
  byId("live").className = state.toLowerCase();
  byId("live").textContent = state;
  if (byId("outage").textContent !== warning) byId("outage").textContent = warning;
}

const unreachable = token ? "If planledger ui has stopped, start it again and open its new link." : "The gateway does not answer.";

// beat asks whether the ledger answers, and has moved on. Only an answer ends a warning.
async function beat() {
  if (!document.hidden) {
    const silence = setTimeout(() => report("pulse", problems.pulse || "The ledger does not answer."), SILENT_MS);
    try {
      const reply = await fetch(address("/pulse"), { signal: AbortSignal.timeout(GIVE_UP_MS) });
      report("pulse", reply.ok ? "" : (await reply.text()) || unreachable);
      if (reply.ok && !request && (problems.view || reply.headers.get("ETag") !== shown.version)) refresh();
    } catch (error) {
      if (error.name !== "TimeoutError") report("pulse", unreachable);
    }
    clearTimeout(silence);
  }
  setTimeout(beat, EVERY_MS);
}

// refresh overtakes any that is under way, so an old answer never covers a new one.
async function refresh() {
  request?.abort();
  const { signal } = (request = new AbortController());
  if (!history.state) history.replaceState(Math.random(), "");
  const wanted = route();
  const url = address("/view" + wanted);
  const cards = [...document.querySelectorAll("[data-shown]")];
  if (wanted === shown.route && cards.length) url.searchParams.set("shown", cards.map((card) => card.dataset.shown).join(" "));
  report("view", problems.view);
  try {
    const reply = await fetch(url, { signal });
    const text = await reply.text();
    if (reply.status === 404) return location.replace("#/");
    if (reply.ok) {
      places.set(shown.entry, scrollY);
      show(text, wanted);
      shown = { route: wanted, version: reply.headers.get("ETag"), entry: history.state };
    }
    report("view", reply.ok ? "" : text || unreachable);
  } catch (error) {
    if (signal.aborted) return;
    report("view", unreachable);
    console.warn(error);
  }
  request = null;
}

function filter(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(history.state, "", filled.length ? `#/plans?${new URLSearchParams(filled)}` : "#/plans");
  shown.typed = route();
  refresh();
}

// act posts a form. The answer stays beside its buttons until the next.
async function act(form, verb) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const answer = form.querySelector("[role=alert]");
  const body = new URLSearchParams(new FormData(form));
  if (form.dataset.digest) body.set("digest", form.dataset.digest);
  answer.textContent = "";
  answer.className = "notice failed";
  try {
    // Under the page's own policy, a browser may send "null" as the origin.
    const reply = await fetch(address(`${form.dataset.to}/${verb}`), { method: "POST", referrerPolicy: "strict-origin", body });
    answer.textContent = await reply.text();
    if (reply.ok) {
      answer.className = "notice applied";
      drafts.delete(form.note?.id);
      form.reset();
      byId("said").textContent = "Recorded.";
    }
    if (reply.headers.has("Location")) reveal(form.querySelector("a[data-own]")).href = reply.headers.get("Location");
    if (reply.headers.has("Confirm")) {
      answer.className = "notice uncertain";
      reveal(form.confirmed.parentNode);
      Object.assign(form.confirmed, { value: reply.headers.get("Confirm"), checked: false });
    }
  } catch {
    answer.textContent = "No answer came, so this may or may not have been recorded.";
  }
  await refresh();
  form.ariaBusy = null;
}

const reveal = (element) => Object.assign(element, { hidden: false });

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.dataset.to) act(event.target, event.submitter.value);
});

document.addEventListener("input", ({ target }) => {
  if (target.name === "note") return drafts.set(target.id, target.value);
  if (target.form.id !== "filter") return;
  clearTimeout(typing);
  typing = setTimeout(filter, TYPING_MS, target.form);
});

document.addEventListener("click", async ({ target }) => {
  if (target.id === "skip") document.querySelector("h1")?.focus();
  if (!target.dataset?.copy) return;
  await navigator.clipboard.writeText(target.dataset.copy);
  target.textContent = byId("said").textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy"), EVERY_MS);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea") || !byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});

addEventListener("hashchange", () => {
  clearTimeout(typing);
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
history.scrollRestoration = "manual";
refresh();
beat();
