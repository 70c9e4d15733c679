// Lays out the panels that Python made, and fills their tiles and tips with the samples' faces.

const PARTS = ["head", "html", "foot"];

// The sidebar is another part of Streamlit's page. The board's controls move into its dock whenever both exist.
function dock() {
  const [place, controls] = [document.querySelector(".dock"), window.declabControls];
  if (place && controls && controls.parentNode !== place) place.replaceChildren(controls);
}

class Board {
  constructor(root, send, requestFaces) {
    Object.assign(this, { root, send, panels: new Map() });
    this.faces = new Faces(requestFaces, () => this.facesArrived());
    this.controls = new Controls((...gesture) => (this.touch(), send(...gesture)), () => this.redraw());
    this.controls.listen(root);
    addEventListener("keydown", (this.onKey = (event) => this.controls.press(root, event)));
    this.tip = element("div", "tip", root);
  }

  facesArrived() {
    for (const panel of this.panels.values()) (panel.html.stale ||= panel.html.lacksFaces), panel.map?.redraw();
    this.redraw();
    if (this.hovered) this.hover(...this.hovered);
  }

  hover(sample, meaning, event) {
    this.tip.replaceChildren();
    this.hovered = sample === undefined ? null : [sample, meaning, event];
    if (!this.hovered || !this.faces.get(sample)) return;
    if (this.faces.first.pictures) this.faces.paint(element("i", "", this.tip), sample);
    if (meaning) element("b", "", this.tip).textContent = meaning;
    element("span", "", this.tip).textContent = this.faces.caption(sample);
    const { offsetWidth: width, offsetHeight: height } = this.tip, { clientX: x, clientY: y } = event;
    const top = y + 20 + height < innerHeight ? y + 20 : y - 12 - height;
    Object.assign(this.tip.style, { left: `${clamp(x - width / 2, 4, innerWidth - width - 4)}px`, top: `${top}px` });
  }

  // A panel that is null has not changed. `done` is the number of the last gesture that the panels take into account.
  show({ panels, layout, zoomScope, done = 0 }) {
    this.root.className = `board ${layout}`;
    [this.zoomScope, this.controls.done] = [zoomScope, done];
    for (const [name, { section }] of this.panels) section.hidden = !(name in panels);
    for (const [name, content] of Object.entries(panels)) if (content) this.fill(name, content);
    this.redraw();
  }

  fill(name, content) {
    if (!this.panels.has(name)) this.panels.set(name, this.newPanel(name));
    const panel = this.panels.get(name), { figure, drawing } = content;
    for (const part of PARTS) {
      const markup = content[part] ?? "";
      if (name === "side" && part === "head" && panel.head.markup !== markup) panel.html.scrollTop = 0; // another tab
      if (panel[part].markup !== markup) Object.assign(panel[part], { markup, stale: true });
    }
    [panel.plot.hidden, panel.canvas.hidden] = [!figure, !drawing];
    if (figure) (panel.chart ??= new Plot(panel.plot)).show(figure);
    if (drawing) (panel.map ??= new CanvasMap(panel.canvas, this)).show(drawing);
  }

  newPanel(name) {
    const section = element("section", name, this.root);
    const parts = ["head", "html", "plot", "canvas", "foot"].map((part) => [part, element("div", part, section)]);
    if (name === "controls") {
      section.remove();
      this.controls.listen((window.declabControls = section));
      dock();
    } else section.style.gridArea = name;
    return { section, ...Object.fromEntries(parts) };
  }

  // A refused gesture changes no markup, yet its control must go back to the run's value.
  touch() {
    for (const panel of this.panels.values()) panel.html.stale ||= !!panel.html.querySelector(".control");
  }

  redraw() {
    for (const part of [...this.panels.values()].flatMap((panel) => PARTS.map((name) => panel[name]))) {
      if (!part.stale) continue;
      const { content } = Object.assign(document.createElement("template"), { innerHTML: part.markup });
      part.lacksFaces = [...content.querySelectorAll("i[data-sample]")].filter((tile) => !this.faces.paint(tile, +tile.dataset.sample)).length > 0;
      part.stale = this.controls.morph(part, content);
    }
  }

  close() {
    removeEventListener("keydown", this.onKey);
    for (const { section, chart } of this.panels.values()) {
      if (chart?.div.data) Plotly.purge(chart.div);
      if (window.declabControls === section) section.remove(), delete window.declabControls;
    }
  }
}
