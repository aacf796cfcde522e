// Keeps the live page up to date. It draws nothing: the daemon sends each part anew, and only what differs is changed.
// An element that stays keeps its focus, its selection, how far it is scrolled, and whether it is open.
"use strict";
const byId = id => document.getElementById(id);

/** What a node is known by from one refresh to the next. A tile, a row or an item is known by its first words. */
function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const name = node.matches(".tiles > *, tr, li") ? node.firstChild?.textContent : node.getAttribute("class");
  return `${node.nodeName} ${node.id || name}`;
}

/** Changing a text would collapse a selection in it, so the selection is set again. */
function updateText(node, text) {
  if (node.data === text) return;
  const selection = getSelection();
  const ends = [[selection.anchorNode, selection.anchorOffset], [selection.focusNode, selection.focusOffset]];
  const oldLength = node.length;
  node.data = text;
  if (ends.every(([within]) => within !== node)) return;
  const moved = offset => offset === oldLength ? text.length : Math.min(offset, text.length);
  selection.setBaseAndExtent(...ends.flatMap(([within, offset]) => [within, within === node ? moved(offset) : offset]));
}

/** Makes `old` equal to `fresh`. No node that stays is moved, since that would take its focus. */
function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) return updateText(old, fresh.data);
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }

  const keys = new Set([...fresh.childNodes].map(keyOf));
  const isGone = node => node !== null && !keys.has(keyOf(node));
  let next = old.firstChild;
  const removeUpTo = end => {
    while (next !== end) {
      const gone = next;
      next = gone.nextSibling;
      gone.remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    let match = next;
    while (isGone(match)) match = match.nextSibling;
    // A tile with a new name, or a figure with a new colour, is still the same one.
    if (match === null || keyOf(match) !== keyOf(child))
      match = isGone(next) && next.nodeName === child.nodeName && next.id === child.id ? next : null;
    if (match === null) {
      old.insertBefore(child, next);
    } else {
      removeUpTo(match);
      update(match, child);
      next = match.nextSibling;
    }
  }
  removeUpTo(null);
}

/** Calls `change`, and scrolls so that what the reader looks at stays where it is. That is `anchor`, if given. */
function keepingPlace(change, anchor) {
  const candidates = anchor ? [anchor] : document.querySelectorAll("h2, nav, .tiles, figure, li, summary, tr");
  const places = [...candidates].map(element => [element, element.getBoundingClientRect()])
                                .filter(([, box]) => box.height > 0 && box.top >= 0);
  change();
  // At the top of the page, a new warning should push the rest down and be seen.
  const [element, before] = places.find(([element]) => element.isConnected) ?? [];
  if (element && (anchor || scrollY > 0)) scrollBy(0, element.getBoundingClientRect().top - before.top);
}

/** Updates one part of the page. Returns whether the daemon answered. */
async function refresh(id, addressNow, limitSeconds, anchor) {
  const address = addressNow();
  const abort = new AbortController();
  setTimeout(() => abort.abort(), limitSeconds * 1000);
  const html = await fetch(address, {signal: abort.signal}).then(reply => reply.text()).catch(() => "");
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById(id);
  if (!fresh) return false;
  if (address !== addressNow()) return true;  // The reader has chosen another range meanwhile.
  keepingPlace(() => {
    update(byId(id), fresh);
    document.dispatchEvent(new Event("jetwatt:refreshed"));
  }, anchor);
  return true;
}

const refreshPast = anchor => refresh("past", () => location.pathname + location.search, 30, anchor);

async function refreshPresent() {
  const ongoing = byId("present").dataset.ongoing;
  const answered = await refresh("present", () => "now", 5);
  if (!answered && byId("silent").hidden)
    byId("silent").textContent = `The daemon does not answer. These figures are from ${byId("stamp").textContent}.`;
  byId("silent").hidden = answered;
  // A long range is seldom drawn anew, but an event or a run that begins or ends should show in it at once.
  if (byId("present").dataset.ongoing !== ongoing) refreshPast();
}

async function repeat(periodSeconds, step) {
  for (let last = performance.now(); ;) {
    await new Promise(resume => setTimeout(resume, 500));
    if (document.hidden || performance.now() - last < periodSeconds() * 1000) continue;
    await step();
    last = performance.now();
  }
}

/** A range is chosen without leaving the page. With a modifier key, the link opens as any other does. */
async function chooseRange(event) {
  const link = event.target.closest("#ranges a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.search);
  link.setAttribute("aria-busy", "true");
  await refreshPast(byId("ranges"));
  link.removeAttribute("aria-busy");
}

document.addEventListener("click", chooseRange);
repeat(() => 2, refreshPresent);
repeat(() => 5, () => refresh("history", () => "runs", 30));
repeat(() => byId("past").dataset.refreshSeconds, refreshPast);
