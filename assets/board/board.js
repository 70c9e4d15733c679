// Lays out the panels that Python made, and fills their tiles and tips from the sheet of samples.

const PARTS = ["head", "html", "banner"];

// The sidebar is another part of Streamlit's page. The board's controls move into its dock whenever both exist.
function dock() {
  const [place, controls] = [document.querySelector(".dock"), window.declabControls];
  if (place && controls && controls.parentNode !== place) place.replaceChildren(controls);
}

class Board {
  constructor(root, send) {
    Object.assign(this, { root, send, panels: new Map(), sheet: { ids: [] } });
    this.controls = new Controls((...gesture) => (this.touch(), send(...gesture)), () => this.redraw());
    this.controls.listen(root);
    this.tip = element("div", "tip", root);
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
    const panel = this.panels.get(name), { figure } = content;
    for (const part of PARTS) {
      const markup = content[part] ?? "";
      if (panel[part].markup !== markup) Object.assign(panel[part], { markup, stale: true });
    }
    this.redraw([panel]); // the figure needs to know how much room is left
    if (figure) panel.chart ??= plotFor(panel, this, figure);
    panel.plot.hidden = !figure;
    if (figure) panel.chart.show(figure);
  }

  newPanel(name) {
    const section = element("section", name, this.root);
    const parts = ["head", "html", "plot", "banner"].map((part) => [part, element("div", part, section)]);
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

  redraw(panels = this.panels.values()) {
    for (const part of [...panels].flatMap((panel) => PARTS.map((name) => panel[name]))) {
      if (!part.stale) continue;
      const { content } = Object.assign(document.createElement("template"), { innerHTML: part.markup });
      for (const tile of content.querySelectorAll("[data-sample]")) this.paint(tile, +tile.dataset.sample);
      part.stale = this.controls.morph(part, content);
    }
  }

  close() {
    for (const { section, chart } of this.panels.values()) {
      if (chart && !maps.includes(chart)) Plotly.purge(chart.div);
      if (window.declabControls === section) section.remove(), delete window.declabControls;
    }
  }
}
