// Draws a Plotly figure made in Python.

const HOME = performance.getEntriesByType("navigation")[0].name; // Streamlit's own files are relative to this too
const address = (path) => new URL(path, HOME).href;
const REST = 14; // a chart rests for this many times as long as it took to draw, which leaves the map its time

const loadPlotly = () => (window.declabPlotly ??= window.Plotly ?? new Promise((onload, reject) => {
  const onerror = () => (delete window.declabPlotly, reject(new Error("The charts' script could not be loaded.")));
  document.head.append(Object.assign(document.createElement("script"), { src: address("declab/plotly.js"), onload, onerror }));
}));

class Plot {
  constructor(div) {
    this.div = div;
    new ResizeObserver(() => div.offsetWidth && this.figure && this.show(this.figure)).observe(div);
  }

  async show(figure) {
    Object.assign(this, { figure, stale: true });
    if (this.drawing) return;
    this.drawing = true;
    try {
      await nextPaint(), await nextPaint(); // the rest of the page comes first
      await loadPlotly();
      while (this.stale && this.div.offsetWidth) {
        const began = performance.now();
        this.stale = false;
        await this.react(this.figure);
        await new Promise((done) => setTimeout(done, Math.min(1500, REST * (performance.now() - began))));
      }
    } catch (error) {
      notify(error.message);
    } finally {
      this.drawing = false;
    }
  }

  react(figure) {
    const { color, fontFamily } = getComputedStyle(this.div), size = { width: this.div.offsetWidth, height: this.div.offsetHeight };
    const { data, layout } = JSON.parse(JSON.stringify(figure), (key, value) => (key === "color" && value === "slategray" ? color : value));
    const modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8a8f98", activecolor: color };
    return Plotly.react(this.div, data, { ...layout, ...size, modebar, font: { ...layout.font, color, family: fontFamily } }, {
      displaylogo: false, showTips: false, modeBarButtons: [["toImage"]], toImageButtonOptions: { scale: 3, filename: "declab" },
    });
  }
}
