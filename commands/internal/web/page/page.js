// Fetches the view that the address names, and keeps it fresh. Every piece of
// HTML comes from the server's templates: nothing here builds any.

const EVERY_MS = 1000;
const TYPING_MS = 200;
const SLOW_MS = 5000;

// A gateway's page has a cookie instead.
const token = new URLSearchParams(location.search).get("token");
const trusted = window.trustedTypes?.createPolicy("view", { createHTML: (html) => html });
const byId = (id) => document.getElementById(id);

// Notes that were typed and not sent, by the id of their field.
const drafts = new Map();
// The route on the screen, and its version.
let shown = {};
let request, timer, typing;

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
  const card = focused?.closest("article");
  if (arrived) byId("main").replaceChildren();
  // A filter that nobody typed, such as one gone back to, sets the fields.
  else if (moved) byId("filter")?.remove();
  for (const id of ["nav", "main", "footer"]) merge(byId(id), fresh.getElementById(id));
  for (const [id, text] of drafts) if (byId(id) && !byId(id).value) byId(id).value = text;

  const heading = document.querySelector("h1");
  document.title = `${heading.textContent} · planledger`;
  if (shown.route && (arrived || (moved && byId("filter")))) {
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (focused && !focused.isConnected) {
    (card?.isConnected ? card : heading).focus({ preventScroll: true });
  }
}

function report(state, problem = "") {
  byId("live").className = state.toLowerCase();
  byId("live").textContent = state;
  if (byId("outage").textContent !== problem) byId("outage").textContent = problem;
}

// refresh overtakes any that is under way, so an old answer never covers a new one.
async function refresh() {
  clearTimeout(timer);
  request?.abort();
  const { signal } = (request = new AbortController());
  const wanted = route();
  const same = wanted === shown.route;
  const url = address("/view" + wanted);
  const cards = [...document.querySelectorAll("[data-shown]")];
  if (same && cards.length) url.searchParams.set("shown", cards.map((card) => card.dataset.shown).join(" "));
  timer = setTimeout(report, SLOW_MS, "Waiting");
  try {
    const reply = await fetch(url, { signal, headers: same ? { "If-None-Match": shown.version } : {} });
    const text = await reply.text();
    if (reply.status === 404) return location.replace("#/");
    if (reply.ok) {
      show(text, wanted);
      shown = { route: wanted, version: reply.headers.get("ETag") };
    }
    if (reply.ok || reply.status === 304) report("Live");
    else report("Offline", `What is shown may be out of date. ${text}`);
  } catch (error) {
    if (signal.aborted) return;
    const advice = token ? "If planledger ui has stopped, start it again and open its new link." : "The gateway does not answer.";
    report("Offline", `What is shown may be out of date. ${advice}`);
    console.warn(error);
  }
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, EVERY_MS);
}

function filter(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", filled.length ? `#/plans?${new URLSearchParams(filled)}` : "#/plans");
  shown.typed = route();
  refresh();
}

async function decide(form, verb) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const problem = form.querySelector("[role=alert]");
  problem.textContent = "";
  try {
    const reply = await fetch(address(`/plans/${form.dataset.plan}/${verb}`), {
      method: "POST",
      // Under the page's own policy, a browser may send "null" as the origin.
      referrerPolicy: "strict-origin",
      body: new URLSearchParams({ digest: form.dataset.digest, note: form.note.value }),
    });
    if (reply.ok) {
      drafts.delete(form.note.id);
      byId("said").textContent = verb === "approve" ? "Approved." : "Rejected.";
    } else problem.textContent = await reply.text();
  } catch {
    problem.textContent = "No answer came, so this may or may not have been recorded.";
  }
  form.ariaBusy = null;
  refresh();
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.dataset.plan) decide(event.target, event.submitter.value);
});

document.addEventListener("input", ({ target }) => {
  if (target.name === "note") return drafts.set(target.id, target.value);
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
refresh();
