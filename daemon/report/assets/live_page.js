// Keeps the live page up to date. It draws nothing.
"use strict";
const byId = id => document.getElementById(id);

// Replaces one part of the page, and keeps what the reader has scrolled to or selected.
async function replace(id, address, limitSeconds) {
  const abort = new AbortController();
  setTimeout(() => abort.abort(), limitSeconds * 1000);
  const reply = await fetch(address, {signal: abort.signal});
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById(id);
  if (!fresh) throw new Error("this is not the daemon's answer");
  const old = byId(id);
  if (!getSelection().isCollapsed && old.contains(getSelection().anchorNode)) return;
  const offsets = [...old.querySelectorAll(".scroll")].map(table => table.scrollLeft);
  const below = byId("past").getBoundingClientRect().top;
  old.replaceWith(fresh);
  fresh.querySelectorAll(".scroll").forEach((table, i) => { table.scrollLeft = offsets[i] ?? 0; });
  if (below < 0) scrollBy(0, byId("past").getBoundingClientRect().top - below);
}

async function repeat(periodSeconds, step) {
  for (let last = performance.now(); ;) {
    await new Promise(resume => setTimeout(resume, 500));
    if (document.hidden || performance.now() - last < periodSeconds() * 1000) continue;
    await step();
    last = performance.now();
  }
}

repeat(() => 2, async () => {
  const answered = await replace("present", "now", 5).then(() => true, () => false);
  byId("silent").textContent = `The daemon does not answer. These figures are from ${byId("stamp").textContent}.`;
  byId("silent").hidden = answered;
});
repeat(() => byId("past").dataset.refreshSeconds,
       () => replace("past", location.pathname + location.search, 30).catch(() => {}));
