// Carries panels made in Python to the screen: draws them, eases the points of maps, and reports what the user does.

const WEBGL = !!document.createElement("canvas").getContext("webgl");
const floats = (spec) => new Float32Array(Uint8Array.from(atob(spec.bdata), (c) => c.charCodeAt(0)).buffer);
const nextPaint = () => new Promise((done) => (requestAnimationFrame(done), setTimeout(done, 200)));

function element(tag, className, parent) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

// A new WebGL context takes up to half a second, so a map outlives its page and serves the next one.
const maps = (window.declabMaps ??= []);

function plotFor(panel, board, figure) {
  if (figure.data[0]?.type !== "scattergl") return new Plot(panel.plot, board);
  let plot = maps.find(({ div }) => !div.isConnected);
  if (plot) panel.plot.replaceWith(plot.div), (panel.plot = plot.div);
  else maps.push((plot = new Plot(panel.plot, board)));
  return Object.assign(plot, { board, shown: null, visit: Math.random() });
}

class Plot {
  constructor(div, board) {
    Object.assign(this, { div, board, arrived: 0 });
    new ResizeObserver(() => div.offsetWidth && this.figure && this.show(this.figure)).observe(div);
    div.addEventListener("pointerdown", () => {
      this.held = true; // a redraw would cut a lasso or a drag short
      const release = () => setTimeout(() => ((this.held = false), this.draw()), 60);
      addEventListener("pointerup", release, { once: true });
    }, true);
  }

  show(figure) {
    const now = performance.now(), points = figure.data[0];
    if (figure.layout.meta && points.x.bdata) Object.assign(points, { x: floats(points.x), y: floats(points.y) });
    const eases = points?.type === "scattergl" && this.shown?.data[0].x.length === points.x.length;
    this.from = eases ? this.shown : null;
    this.duration = Math.min(450, now - this.arrived);
    Object.assign(this, { figure, arrived: now, stale: true });
    this.draw();
  }

  async draw() {
    if (this.drawing) return;
    this.drawing = true;
    try {
      while (this.stale && !this.held && this.div.offsetWidth) {
        const began = performance.now();
        // On a slow machine there is no time for frames in between.
        const t = this.from ? Math.min(1, (began - this.arrived + 3 * this.cost) / (this.duration || 1)) : 1;
        this.stale = t < 1;
        await this.react((this.shown = t < 1 ? between(this.from, this.figure, t) : this.figure));
        await nextPaint();
        this.cost = 0.5 * (this.cost ?? 16) + 0.5 * Math.min(300, performance.now() - began);
      }
    } finally {
      this.drawing = false;
    }
  }

  async react({ data, layout }) {
    const { color, fontFamily } = getComputedStyle(this.div), first = !this.div.data;
    const size = { width: this.div.offsetWidth, height: this.div.offsetHeight };
    const full = { ...structuredClone(layout), ...size, font: { ...layout.font, color, family: fontFamily }, selections: [] };
    full.modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8a8f98", activecolor: color };
    if (this.visit) full.uirevision = `${layout.uirevision} ${this.visit}`; // a zoom lasts until the page is left
    full.selectionrevision = Math.random(); // Python keeps the selection
    const tools = layout.dragmode === "lasso" ? ["lasso2d", "zoom2d", "pan2d", "resetScale2d"] : [];
    await Plotly.react(this.div, data.map((trace) => ({ ...trace })), full, {
      displaylogo: false, showTips: false, scrollZoom: tools.length > 0, modeBarButtons: [[...tools, "toImage"]],
      toImageButtonOptions: { scale: 3, filename: "declab" }, edits: { annotationPosition: !!layout.meta?.movable },
    });
    if (first) this.listen();
  }

  listen() {
    const { div } = this;
    const samples = (event) => this.figure.layout.meta && event?.points
      ? event.points.filter((point) => point.curveNumber === 0).map((point) => point.pointIndex * this.figure.layout.meta.stride)
      : [];
    const select = (event) => samples(event).length && this.board.send({ select: samples(event) });
    div.on("plotly_selected", select);
    div.on("plotly_click", select);
    div.on("plotly_deselect", () => this.board.send({ select: [] }));
    div.on("plotly_hover", (event) => this.board.hover(samples(event)[0], event.event));
    div.on("plotly_unhover", () => this.board.hover());
    div.on("plotly_relayout", (moved) => {
      const index = Object.keys(moved)[0]?.match(/^annotations\[(\d+)\]\.[xy]$/)?.[1];
      if (index) this.board.send({ centroid: [+index, div.layout.annotations[index].x, div.layout.annotations[index].y] });
    });
  }
}

function between(from, to, t) {
  const mix = (a, b) => a + (b - a) * t, [before, after] = [from.data[0], to.data[0]];
  const points = { ...after, x: after.x.map((x, i) => mix(before.x[i], x)), y: after.y.map((y, i) => mix(before.y[i], y)) };
  const annotations = to.layout.annotations.map((note) => {
    const old = from.layout.annotations.find(({ text }) => text === note.text) ?? note;
    return { ...note, x: mix(old.x, note.x), y: mix(old.y, note.y) };
  });
  return { data: [points, ...to.data.slice(1)], layout: { ...to.layout, annotations } };
}

class Board {
  constructor(root, send) {
    Object.assign(this, { root, send, panels: new Map() });
    this.timeline = Object.assign(element("input", "timeline", root), { type: "range", ariaLabel: "Timeline", max: 0 });
    this.timeline.oninput = () => ((this.scrubbed = performance.now()), send({ scrub: +this.timeline.value }));
    this.tip = element("div", "tip", root);
    // On press, not on click: a panel may be redrawn before the release.
    const act = ({ target }) => {
      const { action, sample } = target.closest("[data-action], .tiles [data-sample]")?.dataset ?? {};
      if (action || sample) send(action ? { action } : { select: [+sample] });
    };
    root.addEventListener("pointerdown", (event) => event.button === 0 && act(event));
    root.addEventListener("click", (event) => event.detail === 0 && act(event));
  }

  setSheet(sheet) {
    this.sheet = sheet;
    if (!sheet.image) return;
    const bytes = Uint8Array.from(atob(sheet.image.split(",")[1]), (c) => c.charCodeAt(0));
    URL.revokeObjectURL(this.sheetUrl);
    this.root.style.setProperty("--sheet", `url(${(this.sheetUrl = URL.createObjectURL(new Blob([bytes])))})`);
    this.root.style.setProperty("--columns", sheet.columns);
  }

  paint(tile, sample) {
    const { columns, ids } = this.sheet, step = 100 / (columns - 1);
    tile.style.backgroundPosition = `${(sample % columns) * step}% ${Math.floor(sample / columns) * step}%`;
    tile.title = ids[sample];
  }

  hover(sample, event) {
    this.tip.replaceChildren();
    if (this.sheet.ids[sample] === undefined || !event) return;
    if (this.sheet.image) this.paint(element("i", "", this.tip), sample);
    element("span", "", this.tip).textContent = this.sheet.ids[sample];
    Object.assign(this.tip.style, { left: `${event.clientX - 42}px`, top: `${event.clientY + 20}px` });
  }

  show({ panels, layout, timeline }) {
    this.root.className = `board ${layout}`;
    for (const [name, { section }] of this.panels) section.hidden = !(name in panels);
    for (const [name, content] of Object.entries(panels)) if (content) this.fill(name, content);
    this.timeline.max = timeline.last;
    if (!(performance.now() - this.scrubbed < 400)) this.timeline.value = timeline.at;
    this.root.dataset.frames = +(this.root.dataset.frames ?? 0) + 1;
  }

  fill(name, { head = "", html = "", banner = "", figure }) {
    if (!this.panels.has(name)) {
      const section = element("section", name, this.root);
      section.style.gridArea = name;
      const parts = ["head", "html", "plot", "banner"].map((part) => [part, element("div", part, section)]);
      this.panels.set(name, { section, ...Object.fromEntries(parts) });
    }
    const panel = this.panels.get(name);
    for (const [part, markup] of Object.entries({ head, html, banner })) {
      if (panel[part].markup === markup) continue;
      const scrolled = panel[part].firstElementChild?.scrollLeft, focused = panel[part].contains(document.activeElement);
      const place = [...panel[part].querySelectorAll("button")].indexOf(document.activeElement);
      panel[part].innerHTML = panel[part].markup = markup;
      if (scrolled) panel[part].firstElementChild?.scrollTo(scrolled, 0);
      if (focused) panel[part].querySelectorAll("button")[place]?.focus();
      for (const tile of panel[part].querySelectorAll("[data-sample]")) this.paint(tile, +tile.dataset.sample);
    }
    if (figure) panel.chart ??= plotFor(panel, this, figure);
    panel.plot.hidden = !figure;
    if (figure) panel.chart.show(figure);
  }
}

const loadPlotly = () => (window.declabPlotly ??= new Promise((onload) =>
  document.head.append(Object.assign(document.createElement("script"), { src: "declab/plotly.js", onload }))));

// On a page: one figure that Streamlit hands over.
async function still(parent, { figure, height }) {
  const div = parent.querySelector(".still") ?? element("div", "still", parent);
  div.style.height = `${height}px`;
  if (div.json === figure) return;
  div.json = figure;
  await loadPlotly();
  (div.chart ??= new Plot(div, { send() {}, hover() {} })).show(JSON.parse(div.json));
}

// On a page: the board asks its feed for news, and tells Streamlit when the widgets around it are out of date.
async function follow(root, feed) {
  const post = (body) => fetch(feed, { method: "POST", body: JSON.stringify(body) });
  let sent = Promise.resolve(), seen = null, state;
  const board = new Board(root, (event) => (sent = sent.then(() => post({ event })).catch(() => {})));
  const loaded = loadPlotly();
  while (root.isConnected) {
    try {
      const news = await (await post({ seen, webgl: WEBGL })).json();
      delete root.dataset.offline;
      if (!news.panels) continue;
      if (Object.values(news.panels).some((panel) => panel?.figure)) await loaded;
      if (!root.isConnected) break;
      if (news.sheet) board.setSheet(news.sheet);
      board.show(news);
      seen = news.seen;
      if (news.state !== state && news.state !== root.drawnFor) root.report(news.state);
      state = news.state;
      await nextPaint();
    } catch (error) {
      root.dataset.offline = "The server cannot be reached.";
      await new Promise((done) => setTimeout(done, 1000));
    }
  }
  for (const { chart } of board.panels.values()) if (chart && !maps.includes(chart)) Plotly.purge(chart.div);
}

// In a replay: every frame is already here.
export function replay(root, sheet, frames) {
  let at = 0, timer;
  const show = () => {
    const transport = { html: `<button class="primary" data-action="toggle">${timer ? "Pause" : "Play"}</button>` };
    if (!WEBGL) for (const trace of frames[at].map.figure.data) trace.type = "scatter";
    board.show({ panels: { transport, ...frames[at] }, layout: "train", timeline: { at, last: frames.length - 1 } });
  };
  const stop = () => (timer = clearInterval(timer));
  const board = new Board(root, ({ action, scrub }) => {
    if (scrub !== undefined) stop(), (at = scrub);
    else if (action && timer) stop();
    else if (action) {
      if (at === frames.length - 1) at = 0;
      timer = setInterval(() => ((at = Math.min(at + 1, frames.length - 1)) === frames.length - 1 && stop(), show()), 400);
    }
    show();
  });
  board.setSheet(sheet);
  show();
}

export default function ({ parentElement, data, setTriggerValue }) {
  if (data.figure) return void still(parentElement, data);
  let root = parentElement.querySelector(".board");
  const fresh = root?.feed !== data.feed;
  if (fresh) root?.remove(), (root = element("div", "board", parentElement));
  Object.assign(root, { feed: data.feed, drawnFor: data.state, report: (state) => setTriggerValue("outdated", state) });
  if (fresh) follow(root, data.feed);
}
