// Gives the charts of a page a readout, and its timelines one cursor and one zoom. The charts are complete without it.
// All that it remembers is in `state`, in times that do not depend on where the axis begins, and draw() makes the page
// agree with that. So the live page may change its charts, and then sends the event "jetwatt:refreshed".
"use strict";
(() => {
  /** @typedef {{from: number, to: number}} Stretch In seconds: since 1970 with a time of day, else since the start. */
  /** @typedef {Stretch & {afterGap: boolean}} Column */
  /** @typedef {Stretch & {zone?: string, ahead: number, sides: Column[][]}} Axis A comparison has two sides. */
  /** @typedef {{key: Element, colour: string, kind: string, columns: Column[], values: string[][]}} Series */

  const state = {
    /** @type {Stretch?} */ zoom: null,
    /** @type {number?} */ cursor: null,
    /** @type {Stretch?} The stretch that the mouse is being dragged over. */ selection: null,
    /** @type {object?} While a pointer is down on a chart, the cursor from before. */ press: null,
    /** @type {Element?} The chosen dot of a chart that is not against time. */ dot: null,
    /** The id of the timeline that is in use. */ figure: "",
    /** Whether the cursor follows a mouse, which needs no buttons to zoom. */ byMouse: false,
  };
  const DAY = 86400;
  const TICK_STEPS = [1, 2, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
  const root = document.documentElement;
  const all = (query, within = document) => [...within.querySelectorAll(query)];
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const length = stretch => stretch.to - stretch.from;
  const middle = stretch => (stretch.from + stretch.to) / 2;
  const view = () => state.zoom ?? axis;
  const ratio = time => (time - view().from) / length(view());
  const shareOfAxis = time => (time - axis.from) / length(axis);
  const percent = share => `${100 * share}%`;
  const plotOf = event => event.target.closest?.(".plot[tabindex]");
  const isTimeline = plot => axis !== null && plot.closest("#timelines") !== null;

  /** Strings among the children become text, never markup. A tag that begins with "svg:" is one of SVG. */
  function make(tag, attributes, ...children) {
    const made = tag.startsWith("svg:") ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
                                        : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  // The data, as html/panel.cpp writes it.

  /** @returns {Axis?} */
  function readAxis() {
    const data = document.getElementById("time-data")?.dataset;
    if (!data) return null;
    const start = Number(data.start ?? 0);
    const sides = data.columns.split(";").map(side => side.split(" ").filter(Boolean).map(column => {
      const [from, to, afterGap] = column.split(",").map(Number);
      return {from: start + from, to: start + to, afterGap: afterGap === 1};
    }));
    return {from: start, to: start + Number(data.seconds), zone: data.zone, ahead: Number(data.ahead ?? 0), sides};
  }
  let axis = readAxis();
  let seriesByPlot = new WeakMap();

  /** @returns {Series[]} Each value is [mean], [mean, lowest, highest], or [] for no data. */
  function seriesOf(plot) {
    if (!seriesByPlot.has(plot)) {
      seriesByPlot.set(plot, all("figcaption [data-values]", plot.parentNode).map(key => {
        const [colour, kind] = key.firstChild.classList;
        const values = key.dataset.values.split(" ").map(value => value ? value.split(",") : []);
        return {key, colour, kind, columns: axis.sides[key.dataset.side], values};
      }));
    }
    return seriesByPlot.get(plot);
  }

  /** The index of the column at that time, or -1 in a gap. */
  function columnAt(columns, time) {
    const index = columns.findIndex(column => column.to >= time);
    return index >= 0 && (columns[index].from <= time || (index > 0 && !columns[index].afterGap)) ? index : -1;
  }

  // Words for times.

  /** "1 h 20 min 5 s", without the parts that are 0. */
  function duration(seconds) {
    const whole = Math.max(Math.round(seconds), 0);
    const parts = [[Math.floor(whole / 3600), "h"], [Math.floor(whole / 60) % 60, "min"], [whole % 60, "s"]];
    return parts.filter(([count]) => count > 0).map(part => part.join(" ")).join(" ") || "0 s";
  }

  /** ["Apr 19", "03:12:45"], in the zone of the axis. */
  function calendar(time) {
    const [, day, month, , clock] = new Date(1000 * Math.round(time + axis.ahead)).toUTCString().split(" ");
    return [`${month} ${day}`, clock];
  }

  /** One moment if the stretch is a single sample, and else both of its ends. */
  function stretchWords({from, to}) {
    const brief = to - from < 1.5;
    if (!axis.zone) return brief ? duration(from) : `${duration(from)} to ${duration(to)}`;
    const [first, last] = [calendar(from), calendar(to)];
    const end = brief ? [] : ["to", ...last.slice(first[0] === last[0] ? 1 : 0)];
    return [...first, ...end, axis.zone].join(" ");
  }

  /** Labels at round times of the zoomed stretch, as many as fit that many pixels. */
  function tickLabels(pixels) {
    const least = length(view()) / Math.max(2, Math.floor(pixels / (axis.zone ? 70 : 100)));
    const step = TICK_STEPS.find(each => each >= least) ?? DAY * Math.ceil(least / DAY);
    const labels = [];
    for (let at = Math.ceil((view().from + axis.ahead) / step) * step; at - axis.ahead <= view().to; at += step) {
      const time = at - axis.ahead;
      const [date, clock] = calendar(time);
      const words = !axis.zone ? duration(time) : at % DAY === 0 ? date : clock.slice(0, step < 60 ? 8 : 5);
      const anchor = (1 - ratio(time)) * pixels + 16 < 3.3 * words.length ? "end" : "middle";
      labels.push(make("svg:text", {x: percent(ratio(time)), y: "100%", dy: 15, "text-anchor": anchor}, words));
    }
    return labels;
  }

  // Drawing.

  /** A path along the levels, broken at gaps. With `bottomOf` it is the outline of the space between the two. */
  function pathOf(columns, levels, topOf, bottomOf) {
    const strokes = [];
    columns.forEach((column, i) => {
      if (!levels[i] || columns[i + 1]?.to < view().from || columns[i - 1]?.from > view().to) return;
      if (column.afterGap || !strokes[0]?.includes(i - 1)) strokes.unshift([]);
      strokes[0].unshift(i);
    });
    return strokes.map(stroke => {
      const [last, first] = [stroke[0], stroke[stroke.length - 1]];
      const middles = stroke.map(i => [middle(columns[i]), i]);
      const times = [[columns[last].to, last], ...middles, [columns[first].from, first]];
      const along = heightOf => times.map(([time, i]) => `${1000 * ratio(time)},${heightOf(levels[i])}`);
      return "M" + along(topOf).concat(bottomOf ? along(bottomOf).reverse() : []).join(" ");
    }).join("");
  }

  /** The zoomed stretch of a timeline, from all of its columns. */
  function detailOf(plot) {
    const [low, high] = [Number(plot.dataset.low), Number(plot.dataset.high)];
    const height = name => level => 1000 * (high - level[name]) / (high - low);
    const paths = [];
    const tops = [];
    for (const {colour, kind, columns, values} of seriesOf(plot)) {
      const levels = values.map((value, i) => {
        const [mean, min = mean, max = mean] = value.map(Number);
        if (value.length === 0) return null;
        if (kind === "area") return {min: tops[i] ?? 0, max: tops[i] = (tops[i] ?? 0) + mean};
        return kind === "shade" ? {min: low, max: high} : {mean, min, max};
      });
      const path = (style, ...edges) =>
        make("svg:path", {class: `${colour} ${style}`, d: pathOf(columns, levels, ...edges.map(height))});
      if (kind === "shade") paths.unshift(path(kind, "max", "min"));
      if (kind === "area" || kind === "line") paths.push(path(kind === "line" ? "band" : kind, "max", "min"));
      if (kind === "line" || kind === "dashed") paths.push(path(kind, "mean"));
    }
    return make("svg:svg", {class: "detail", viewBox: "0 0 1000 1000", preserveAspectRatio: "none"}, ...paths);
  }

  function drawZoom() {
    all(".zoom-layer").forEach(layer => layer.remove());
    root.classList.toggle("zoomed", state.zoom !== null);
    if (!state.zoom) return;
    // With these, the style sheet moves the phases and the marks of the peaks.
    const shares = {left: ratio(axis.from), width: length(axis) / length(view()),
                    from: shareOfAxis(view().from), to: shareOfAxis(view().to)};
    for (const [name, share] of Object.entries(shares)) root.style.setProperty(`--zoom-${name}`, percent(share));
    for (const plot of all("#timelines .plot[tabindex]")) {
      plot.firstChild.after(make("svg:svg", {class: "zoom-layer"}, detailOf(plot), ...tickLabels(plot.clientWidth)));
    }
  }

  /** The time at the cursor, and the phase if the page names any. */
  function cursorWords() {
    const column = axis.sides.length === 1 && axis.sides[0][columnAt(axis.sides[0], state.cursor)];
    const past = (box, edge) => 100 * shareOfAxis(state.cursor) >= parseFloat(box.style.getPropertyValue(edge));
    const phase = all("#phase-strip [style]").find(box => past(box, "--from") && !past(box, "--to"));
    const words = stretchWords(column || {from: state.cursor, to: state.cursor});
    return phase ? `${words}, ${phase.lastChild.textContent}` : words;
  }

  /** Each series' value at the cursor. The chart in use also gives the time, and the lowest and highest reading. */
  function entriesAtCursor(plot) {
    const inUse = plot.parentNode.id === state.figure;
    const entries = inUse ? [make("time", {}, cursorWords())] : [];
    for (const {key, kind, columns, values} of seriesOf(plot)) {
      const [mean, min, max] = values[columnAt(columns, state.cursor)] ?? [];
      if (!mean && (kind === "shade" || kind === "dashed")) continue;
      const entry = make("span", {}, ...[...key.childNodes].slice(0, -1).map(node => node.cloneNode(true)));
      if (kind !== "shade") entry.append(make("b", {}, mean ? `${mean} ${plot.dataset.unit}`.trim() : "no data"));
      if (min && inUse) entry.append(make("small", {}, ` (${min} to ${max})`));
      entries.push(entry);
    }
    return entries;
  }

  /** A readout lies over its chart's caption, so that it hides none of the chart and moves nothing. */
  function readout(plot, entries) {
    const caption = plot.previousSibling;
    const title = make("b", {}, caption.firstChild.textContent);
    const style = `--caption-height:${plot.offsetTop - caption.offsetTop}px`;
    return make("div", {class: "readout", style}, title, ...entries);
  }

  function drawCursor() {
    all(".cursor, .selection, .readout").forEach(old => old.remove());
    all(".chosen").forEach(dot => dot.classList.remove("chosen"));
    const additions = [];
    if (state.dot) {
      const plot = state.dot.closest(".plot");
      const dots = all("circle", plot).filter(dot => dot.getAttribute("cx") === state.dot.getAttribute("cx"));
      dots.forEach(dot => dot.classList.add("chosen"));
      additions.push([plot, readout(plot, dots.map(dot =>
        make("span", {}, make("i", {class: dot.classList[0]}), dot.textContent)))]);
    }
    for (const plot of state.cursor === null ? [] : all("#timelines .plot[tabindex]")) {
      const {from, to} = state.selection ?? {};
      additions.push([plot, make("div", {class: "cursor", style: `left:${percent(ratio(state.cursor))}`})],
                     [plot, readout(plot, entriesAtCursor(plot))]);
      if (!state.selection) continue;
      const style = `left:${percent(ratio(Math.min(from, to)))};width:${percent(Math.abs(ratio(to) - ratio(from)))}`;
      additions.push([plot, make("div", {class: "selection", style})]);
    }
    for (const [plot, addition] of additions) plot.append(addition);  // After all measuring, which is then done once.

    bar.hidden = !state.zoom && (state.cursor === null || state.byMouse);
    if (bar.hidden) return;
    const lengths = axis.sides.flat().filter(column => column.to > view().from && column.from < view().to).map(length);
    const usual = lengths.sort((a, b) => a - b)[lengths.length >> 1];
    const detail = usual ? `A point covers ${duration(Math.max(usual, 1))}` : "No data";
    const words = `${stretchWords(view())}. ${detail}.`;
    if (bar.firstChild.textContent !== words) bar.firstChild.textContent = words;
  }

  function draw() {
    if (state.cursor !== null && !(ratio(state.cursor) >= 0 && ratio(state.cursor) <= 1)) state.cursor = null;
    drawZoom();
    drawCursor();
  }

  // Zooming.

  /** Shows that many seconds around a time, but at least a few columns, and nothing beyond the axis. */
  function zoomTo(centre, seconds) {
    const columns = Math.max(...axis.sides.map(side => side.length));
    const shown = Math.max(seconds, 4, length(axis) / Math.max(columns / 8, 100));
    const from = clamp(centre - shown / 2, axis.from, axis.to - shown);
    state.zoom = shown < 0.999 * length(axis) ? {from, to: from + shown} : null;
    draw();
  }
  const zoomBy = factor => zoomTo(state.cursor ?? middle(view()), length(view()) * factor);
  const panBy = share => zoomTo(middle(view()) + share * length(view()), length(view()));

  function button(face, name, action) {
    const made = make("button", {type: "button", "aria-label": name, title: name}, face);
    made.addEventListener("click", action);
    return made;
  }
  const bar = make("div", {id: "zoom", role: "group", "aria-label": "Zoom of the timelines", hidden: ""}, make("p", {}),
                   button("←", "Earlier", () => panBy(-0.5)), button("→", "Later", () => panBy(0.5)),
                   button("+", "Zoom in", () => zoomBy(1 / 3)), button("−", "Zoom out", () => zoomBy(3)),
                   button("Show all", "Show all", () => { state.cursor = null; zoomBy(Infinity); }));
  const spoken = make("p", {id: "spoken", role: "status"});

  // The pointer and the keyboard.

  /** Several columns can lie under a pointer. This picks the one that stands out, so that a spike is easy to hit. */
  function mostStriking(plot, time, reachSeconds) {
    const {columns, values} = seriesOf(plot).find(series => series.kind === "line") ?? {columns: []};
    const under = values?.[columnAt(columns, time)];
    if (!under?.length) return time;
    let best = {time, distance: 0.1 * (plot.dataset.high - plot.dataset.low)};
    columns.forEach((column, i) => {
      if (Math.abs(middle(column) - time) > reachSeconds) return;
      const distance = Math.max(...values[i].map(value => Math.abs(value - under[0])));
      if (distance > best.distance) best = {time: middle(column), distance};
    });
    return clamp(best.time, view().from, view().to);
  }

  function nearestDot(plot, {clientX, clientY}) {
    const distance = dot => {
      const box = dot.getBoundingClientRect();
      return Math.hypot(box.x + box.width / 2 - clientX, box.y + box.height / 2 - clientY);
    };
    return all("circle", plot).sort((a, b) => distance(a) - distance(b))[0];
  }

  /** @param {PointerEvent} event */
  function point(event) {
    const pressed = event.type === "pointerdown";
    const mouse = event.pointerType === "mouse";
    // A drag stays with the timeline in which it began, wherever the pointer goes.
    const dragging = state.press && state.cursor !== null;
    const plot = dragging ? document.querySelector(`#${state.figure} .plot`) : plotOf(event);
    if (!plot) {
      if (mouse && state.byMouse) forget();
      return;
    }
    if (pressed && event.button === 0) state.press = {cursor: state.cursor, dot: state.dot, figure: state.figure};
    Object.assign(state, {byMouse: mouse, cursor: null, dot: null});
    if (isTimeline(plot)) {
      const box = plot.getBoundingClientRect();
      const time = view().from + clamp((event.clientX - box.left) / box.width, 0, 1) * length(view());
      if (pressed && mouse && state.press) state.selection = {from: time, to: time};
      if (state.selection) state.selection.to = time;
      state.figure = plot.parentNode.id;
      state.cursor = mostStriking(plot, time, (mouse ? 3 : 8) * length(view()) / box.width);
    } else {
      state.dot = nearestDot(plot, event);
    }
    drawCursor();
  }

  function forget() {
    if (state.cursor === null && !state.dot) return;
    Object.assign(state, {cursor: null, dot: null, selection: null});
    drawCursor();
  }

  /** A drag of the mouse zooms, and a tap beside the charts ends the readout. */
  function release(event) {
    const {selection, press} = state;
    state.selection = state.press = null;
    const seconds = selection ? Math.abs(length(selection)) : 0;
    if (!press && !plotOf(event) && !bar.contains(event.target)) forget();
    else if (selection && seconds > length(view()) / 100) zoomTo(middle(selection), seconds);
    else drawCursor();
  }

  /** The finger has begun to scroll the page, so it did not mean to move the cursor. */
  function cancel() {
    Object.assign(state, state.press, {press: null, selection: null});
    drawCursor();
  }

  /** Moves the cursor by a share of the view, but at least to the next column. The view follows it. */
  function moveCursor(share) {
    const start = state.cursor ?? (share > 0 ? view().from : view().to);
    const sign = Math.sign(share);
    const goal = start + share * length(view());
    const ahead = axis.sides.flat().map(column => clamp(middle(column), axis.from, axis.to))
                      .filter(time => sign * (time - start) > 0);
    state.cursor = ahead.sort((a, b) => Math.abs(a - goal) - Math.abs(b - goal))[0] ?? start;
    if (ratio(state.cursor) < 0 || ratio(state.cursor) > 1) zoomBy(1);
  }

  function moveDot(plot, share) {
    const place = dot => parseFloat(dot.getAttribute("cx"));
    const dots = all("circle", plot).sort((a, b) => Math.sign(share) * (place(a) - place(b)));
    const ahead = dots.filter(dot => !plot.contains(state.dot) || share * (place(dot) - place(state.dot)) > 0);
    state.dot = ahead[Math.abs(share) < 1 ? 0 : ahead.length - 1] ?? state.dot;
  }

  /** @param {KeyboardEvent} event */
  function useKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") {
      Object.assign(state, {zoom: null, cursor: null, dot: null, selection: null});
      return draw();
    }
    const plot = plotOf(event);
    if (!plot) return;
    const step = event.shiftKey ? 0.1 : 0.002;
    const share = {ArrowLeft: -step, ArrowRight: step, Home: -1e3, End: 1e3}[event.key];
    const factor = isTimeline(plot) && {"+": 1 / 3, "=": 1 / 3, "-": 3}[event.key];
    if (!share && !factor) return;
    event.preventDefault();
    state.byMouse = false;
    if (isTimeline(plot)) state.figure = plot.parentNode.id;
    if (factor) zoomBy(factor);
    else if (isTimeline(plot)) moveCursor(share);
    else moveDot(plot, share);
    drawCursor();
    spoken.textContent = all(".readout > *", plot).map(entry => entry.textContent).join(", ");
  }

  /** A zoom ends when the reader chooses another range, or when its stretch has left the range. */
  function refreshed() {
    const before = axis;
    axis = readAxis();
    seriesByPlot = new WeakMap();
    if (!axis || !before || Math.abs(length(axis) / length(before) - 1) > 0.2) {
      Object.assign(state, {zoom: null, cursor: null, selection: null});
    }
    if (state.zoom && state.zoom.to <= axis.from) state.zoom = null;
    draw();
  }

  root.classList.add("scripted");
  document.body.append(bar, spoken);
  document.addEventListener("pointerdown", point);
  document.addEventListener("pointermove", point);
  document.addEventListener("pointerup", release);
  document.addEventListener("pointercancel", cancel);
  document.addEventListener("keydown", useKey);
  document.addEventListener("jetwatt:refreshed", refreshed);
  addEventListener("resize", draw);
})();
