// What a hand does on a map: hover, click, lasso, pan, zoom, and drag a centroid.

const TOOLS = {
  Lasso: "M8 11c-3.3 0-6-1.7-6-4s2.7-4 6-4 6 1.7 6 4-2.7 4-6 4zM4.5 10.5c1 2 0 3-1.5 4",
  Pan: "M8 1.5v13M1.5 8h13M6 3.5l2-2 2 2M6 12.5l2 2 2-2M3.5 6l-2 2 2 2M12.5 6l2 2-2 2",
  "Zoom in": "M8 3v10M3 8h10",
  "Zoom out": "M3 8h10",
  "Show all": "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  "Save as a picture": "M8 2v8M4.5 7L8 10.5 11.5 7M2.5 13.5h11",
};

class Pointer {
  constructor(map) {
    const { canvas, board } = map, tools = element("div", "tools", map.div);
    Object.assign(this, { map, tools });
    for (const [name, path] of Object.entries(TOOLS)) {
      const button = Object.assign(element("button", "", tools), { title: name, ariaLabel: name });
      button.innerHTML = `<svg viewBox="0 0 16 16"><path d="${path}"/></svg>`;
      button.onclick = (event) => (event.stopPropagation(), this.use(name));
    }
    this.use("Lasso");
    const at = (event) => {
      const { left, top } = canvas.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    };
    canvas.onpointerdown = (event) => (canvas.setPointerCapture(event.pointerId), this.press(at(event), event.shiftKey || event.button > 0));
    canvas.onpointermove = (event) => (this.path ? this.drag(at(event)) : this.hover(at(event), event));
    canvas.onpointerup = () => this.path && this.release();
    canvas.onpointercancel = () => ((this.path = null), map.redraw());
    canvas.onpointerleave = () => board.hover();
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.ondblclick = () => (map.resetView(), board.send("select", []));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.0022)), at(event));
    }, { passive: false });
  }

  use(name) {
    const { map } = this, middle = [map.div.clientWidth / 2, map.div.clientHeight / 2];
    if (name.startsWith("Zoom")) return this.zoom(name === "Zoom in" ? 1.6 : 1 / 1.6, middle);
    if (name === "Show all") return map.resetView();
    if (name === "Save as a picture") return map.save();
    this.tool = name;
    for (const button of [...this.tools.children].slice(0, 2)) button.ariaPressed = button.title === name;
  }

  zoom(factor, around) {
    const { map } = this, before = map.fromScreen(around);
    map.view.zoom = clamp(map.view.zoom * factor, 1, 400);
    map.view.zoom === 1 ? map.resetView() : this.pull(before, around);
  }

  // Moves the view so that a place in the drawing lies under a pixel.
  pull([x, y], pixel) {
    const { map } = this, [nowX, nowY] = map.fromScreen(pixel);
    Object.assign(map.view, { x: clamp(map.view.x + x - nowX, -1.2, 1.2), y: clamp(map.view.y + y - nowY, -1.2, 1.2) });
    map.moved();
  }

  press(pixel, pans) {
    const { map } = this;
    Object.assign(this, { path: [pixel], grip: map.fromScreen(pixel), centroid: this.centroidAt(pixel), pans: pans || this.tool === "Pan" });
    map.board.hover();
  }

  drag(pixel) {
    const last = this.path.at(-1);
    if (Math.hypot(pixel[0] - last[0], pixel[1] - last[1]) < (this.path.length > 1 ? 1 : 4)) return;
    this.path.push(pixel);
    if (this.centroid) this.centroid.dragged = pixel;
    else if (this.pans) this.pull(this.grip, pixel);
    this.map.redraw();
  }

  release() {
    const { map, path, centroid } = this, send = (points) => map.board.send("select", points.map((point) => map.sampleAt(point)));
    this.path = null;
    if (path.length === 1) send([this.pointAt(path[0])].filter((point) => point !== undefined));
    else if (centroid) {
      const [x, y] = map.fromScreen(path.at(-1)), { centre, reach } = map.drawing.plane;
      Object.assign(centroid, { dragged: null, from: [x, y], xy: [x, y] });
      map.board.send("centroid", [centroid.cluster, centre[0] + reach * x, centre[1] + reach * y]);
    } else if (!this.pans) send(this.inside(path));
    map.moved();
  }

  hover(pixel, event) {
    const { map } = this, point = this.pointAt(pixel);
    map.canvas.style.cursor = this.centroidAt(pixel) || this.tool === "Pan" ? "grab" : point === undefined ? "crosshair" : "pointer";
    map.board.hover(point === undefined ? point : map.sampleAt(point), map.drawing?.meanings[map.colours[point]], event);
  }

  centroidAt(pixel) {
    const near = ({ at, box }) => at && (Math.hypot(at[0] - pixel[0], at[1] - pixel[1]) < 12 || (box && within(box, pixel)));
    return this.map.drawing?.plane?.movable ? this.map.badges.find((badge) => badge.trail && near(badge)) : undefined;
  }

  pointAt([x, y]) {
    const { xs = [], ys, faceBoxes = [] } = this.map;
    let nearest = faceBoxes.findLast((box) => within(box, [x, y]))?.point, least = nearest === undefined ? 100 : 0;
    for (let i = 0; i < xs.length; i++) {
      const distance = (xs[i] - x) ** 2 + (ys[i] - y) ** 2;
      if (distance < least) (least = distance), (nearest = i);
    }
    return nearest;
  }

  // Filling the lasso as a mask costs the same however long it is.
  inside(path) {
    const { xs, ys, div: { clientWidth: width, clientHeight: height } } = this.map, points = [];
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    for (const pixel of path) context.lineTo(...pixel);
    context.fill();
    const { data } = context.getImageData(0, 0, width, height);
    for (let i = 0; i < xs.length; i++) {
      if (xs[i] >= 0 && xs[i] < width && data[4 * (Math.floor(ys[i]) * width + Math.floor(xs[i])) + 3] > 127) points.push(i);
    }
    return points;
  }

  paintLasso(context) {
    if (!this.path || this.pans || this.centroid) return;
    context.beginPath();
    for (const pixel of this.path) context.lineTo(...pixel);
    context.closePath();
    Object.assign(context, { fillStyle: "#3b72e822" }).fill();
    Object.assign(context, { strokeStyle: "#3b72e8", lineWidth: 2 }).stroke();
  }
}

function within(box, [x, y]) {
  return Math.abs(box.x - x) < box.w / 2 && Math.abs(box.y - y) < box.h / 2;
}
