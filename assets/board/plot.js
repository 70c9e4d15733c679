// Draws a Plotly figure made in Python, eases the points of a map, and reports lassos, clicks and drags.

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
    // A zoom lasts until the page is left, or shows another map.
    if (layout.uirevision) full.uirevision = `${layout.uirevision} ${this.visit} ${this.board.zoomScope}`;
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
    const select = (event) => samples(event).length && this.board.send("select", samples(event));
    div.on("plotly_selected", select);
    div.on("plotly_click", select);
    div.on("plotly_deselect", () => this.board.send("select", []));
    div.on("plotly_hover", (event) => this.board.hover(samples(event)[0], event.event));
    div.on("plotly_unhover", () => this.board.hover());
    div.on("plotly_relayout", (moved) => {
      const index = Object.keys(moved)[0]?.match(/^annotations\[(\d+)\]\.[xy]$/)?.[1];
      if (index) this.board.send("centroid", [+index, div.layout.annotations[index].x, div.layout.annotations[index].y]);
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
