// The map: a drawing made by figures/drawing.py, on a canvas, gliding from each frame to the next.

const GRID = 8192; // the points' coordinates come as whole numbers of this fraction
const FRAME_MS = 30;
const ZOOM_FOR_FACES = 2.4;

class CanvasMap {
  constructor(div, board) {
    Object.assign(this, { div, board, badges: [], arrived: 0, glide: 350, draws: 0 });
    div.map = this;
    this.canvas = Object.assign(element("canvas", "", div), { role: "img" });
    this.pointer = new Pointer(this);
    this.resetView();
    new ResizeObserver(() => this.moved()).observe(div);
  }

  resetView() {
    this.view = { zoom: 1, x: 0, y: 0 };
    this.moved();
  }

  show(drawing) {
    const now = performance.now(), fresh = this.scope !== this.board.zoomScope, old = this.drawing;
    if (fresh) (this.scope = this.board.zoomScope), this.resetView();
    const progress = this.progress(now);
    this.to = Float32Array.from(unpack(drawing.xy), (value) => value / GRID);
    const glides = !fresh && this.xy?.length === this.to.length;
    this.from = glides ? this.xy.slice() : this.to;
    this.xy = this.from.slice();
    if (drawing.xy.bdata !== old?.xy.bdata) { // it lasts a little longer than the wait between frames, and so never halts
      this.glide = now - this.arrived < 1500 ? clamp(mix(this.glide, 1.3 * (now - this.arrived), 0.4), 120, 1200) : 350;
      this.arrived = now;
    }
    this.badges = drawing.badges.map((badge) => {
      const before = glides && this.badges.find(({ key }) => key === badge.key);
      const from = before ? before.from.map((value, axis) => mix(value, before.xy[axis], progress)) : badge.xy;
      return { ...badge, from, choice: before?.choice, shown: before?.shown };
    });
    for (const name of ["samples", "colours", "selected", "ringed", "pinned"]) this[name] = unpack(drawing[name]);
    if (drawing.field !== old?.field) this.loadField(drawing.field);
    Object.assign(this, { drawing, began: glides ? now : -Infinity });
    this.canvas.ariaLabel = `Map of ${this.colours.length} samples: ${drawing.badges.map(({ text }) => text).join(", ")}`;
    this.moved();
  }

  loadField(source) {
    if (!source) return (this.field = null);
    const image = Object.assign(new Image(), { src: source, onload: () => ((this.field = image), this.redraw()) });
  }

  progress(now) {
    return clamp((now - this.began) / this.glide, 0, 1);
  }

  // The dataset's sample behind a point. A drawing lists them, has all (null), or has those of the first sheet.
  sampleAt(point) {
    return this.samples === null ? point : (this.samples ?? this.board.faces.first?.samples)?.[point];
  }

  // Pixels to one unit of the drawing, which runs from -1 to 1.
  get units() {
    const across = this.div.clientWidth / 2 - 16, down = this.div.clientHeight / 2 - 16, stretch = this.drawing.plane ? 1 : 1.7;
    return [Math.min(across, stretch * down) * this.view.zoom, -Math.min(down, stretch * across) * this.view.zoom];
  }

  toScreen() {
    const [across, down] = this.units, { x, y } = this.view, left = this.div.clientWidth / 2, top = this.div.clientHeight / 2;
    return (point) => [left + (point[0] - x) * across, top + (point[1] - y) * down];
  }

  fromScreen([x, y]) {
    const [across, down] = this.units;
    return [this.view.x + (x - this.div.clientWidth / 2) / across, this.view.y + (y - this.div.clientHeight / 2) / down];
  }

  project(xy) {
    const [across, down] = this.units, [left, top] = this.toScreen()([0, 0]), count = xy.length / 2;
    const xs = new Float32Array(count), ys = new Float32Array(count);
    for (let i = 0; i < count; i++) (xs[i] = left + xy[2 * i] * across), (ys[i] = top + xy[2 * i + 1] * down);
    return [xs, ys];
  }

  moved() {
    this.placed = false;
    this.redraw();
  }

  redraw() {
    if (this.due) return;
    this.due = requestAnimationFrame((now) => {
      this.due = null;
      if (!this.drawing || !this.div.clientWidth || !this.div.clientHeight) return;
      if (now - this.drawnAt < FRAME_MS) return this.redraw();
      const t = this.progress(performance.now()), { xy, from, to } = this;
      for (let i = 0; i < xy.length; i++) xy[i] = from[i] + (to[i] - from[i]) * t;
      this.drawnAt = now, this.draws++;
      if (this.paint(this.canvas, devicePixelRatio, t) || t < 1) this.redraw();
    });
  }

  save() {
    const canvas = document.createElement("canvas"), context = canvas.getContext("2d");
    this.paint(canvas, 3, this.progress(performance.now()));
    Object.assign(context, { globalCompositeOperation: "destination-over", fillStyle: this.theme.paper }).fillRect(0, 0, canvas.width, canvas.height);
    download(canvas.toDataURL(), "declab-map.png");
  }

  // Returns whether a badge is still on its way.
  paint(canvas, scale, t) {
    const { drawing, div, colours } = this, width = Math.round(div.clientWidth * scale), height = Math.round(div.clientHeight * scale);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d", { willReadFrequently: true }); // in memory, where the points are stamped
    if (this.image?.width !== width || this.image.height !== height) this.image = new ImageData(width, height);
    const { color: ink, fontFamily: font } = getComputedStyle(div), dark = +ink.match(/\d+/)[0] > 128;
    const theme = (this.theme = { ink, font, paper: dark ? "#14171e" : "#ffffff" }), screen = this.toScreen();
    const [xs, ys] = ([this.xs, this.ys] = this.project(this.xy)), placeOf = (point) => [xs[point], ys[point]];
    const room = Math.sqrt((div.clientWidth * div.clientHeight * this.view.zoom) / xs.length);
    stampPoints(this.image, scale, xs, ys, colours, drawing.palette, clamp(0.7 + 0.2 * room, 1, drawing.plane ? 2.6 : 4.5), this.selected);
    context.putImageData(this.image, 0, 0);
    context.setTransform(scale, 0, 0, scale, 0, 0);
    if (this.field && drawing.field) {
      const [[left, top], [right, bottom]] = [screen([-1, 1]), screen([1, -1])];
      context.globalCompositeOperation = "destination-over";
      context.drawImage(this.field, left, top, right - left, bottom - top);
      context.globalCompositeOperation = "source-over";
    }
    drawRings(context, Array.from(this.ringed ?? [], placeOf), theme);
    drawRings(context, Array.from(this.pinned ?? [], placeOf), theme, true);
    this.paintFaces(context, xs, ys);
    drawArrows(context, (drawing.arrows ?? []).map((ends) => ends.map(screen)), theme);
    const travelling = this.paintBadges(context, t, screen);
    if (drawing.followed) {
      const { point, path } = drawing.followed, [x, y] = placeOf(point);
      drawTrail(context, [...path.map(screen), [x, y]], ink, theme.paper, 2.5);
      this.paintFace(context, point, x, y, 40, ink) || drawRings(context, [[x, y]], theme);
    }
    this.pointer.paintLasso(context);
    return travelling;
  }

  // Zoomed in, the first point in each cell of a grid shows its face. The grid sticks to the drawing, so that panning keeps them.
  paintFaces(context, xs, ys) {
    const { faces } = this.board, { clientWidth: width, clientHeight: height } = this.div, pictures = faces.first?.pictures;
    this.faceBoxes = [];
    if (this.view.zoom < ZOOM_FOR_FACES) {
      const count = pictures ? Math.min(this.drawing.faces ?? 0, (width * height) / 2600, xs.length) : 0;
      for (let i = 0; count && i < xs.length; i += Math.ceil(xs.length / count)) this.paintFace(context, i, xs[i], ys[i], 22);
      return;
    }
    const size = Math.min(64, 24 + 2 * this.view.zoom), [w, h] = pictures ? [size + 5, size + 5] : [faces.first?.texts ? 196 : 76, 26];
    const [left, top] = this.toScreen()([0, 0]), cells = new Map(), key = (column, row) => column * 1e6 + row;
    for (let i = 0; i < xs.length; i++) {
      if (xs[i] < -w || ys[i] < -h || xs[i] > width + w || ys[i] > height + h || this.selected?.[i] === 0) continue;
      const column = Math.floor((xs[i] - left) / w), row = Math.floor((ys[i] - top) / h);
      if (cells.has(key(column, row))) continue;
      let free = true;
      for (let near = 0; near < 9 && free; near++) {
        const other = cells.get(key(column + (near % 3) - 1, row + Math.floor(near / 3) - 1));
        free = other === undefined || Math.abs(xs[other] - xs[i]) >= w || Math.abs(ys[other] - ys[i]) >= h;
      }
      if (free) cells.set(key(column, row), i), this.paintFace(context, i, xs[i], ys[i], size);
    }
  }

  paintFace(context, point, x, y, size, rim = this.drawing.palette[this.colours[point]]) {
    const { faces } = this.board, sample = this.sampleAt(point), { theme } = this;
    let [w, h] = [size, size];
    if (faces.first?.pictures) {
      if (!faces.draw(context, sample, x - w / 2, y - h / 2, size)) return false;
      Object.assign(context, { strokeStyle: rim, lineWidth: size > 24 ? 2.5 : 1 }).strokeRect(x - w / 2, y - h / 2, w, h);
    } else {
      const caption = faces.caption(sample), most = faces.first?.texts ? 34 : 11;
      if (caption === undefined) return false;
      const text = caption.length > most ? `${caption.slice(0, most - 1)}…` : caption;
      context.font = `12px ${theme.font}`;
      [w, h] = [Math.min(190, context.measureText(text).width + 10), 21];
      drawLabel(context, text, x - w / 2, y - h / 2, w, h, theme.paper, theme.ink, rim);
    }
    return this.faceBoxes.push({ point, x, y, w, h });
  }

  paintBadges(context, t, screen) {
    const { theme, div: { clientWidth: width, clientHeight: height } } = this;
    const size = clamp(Math.sqrt((width * height) / (this.badges.length || 1)) / 8.5, 11, 22), bold = clamp(size / 3, 3, 7);
    const badges = this.badges.filter(({ xy }) => screen(xy).every((at, axis) => at > -8 && at < [width, height][axis] + 8));
    context.font = `700 ${size}px ${theme.font}`;
    if (!this.placed) {
      for (const badge of badges) Object.assign(badge, { at: screen(badge.xy), w: context.measureText(badge.text).width + 0.7 * size, h: 1.45 * size });
      placeBadges(badges, ...this.project(this.to), width, height);
      this.placed = true;
    }
    let travelling = false;
    for (const badge of this.badges) badge.at = badge.dragged ?? screen(badge.from.map((value, axis) => mix(value, badge.xy[axis], t)));
    for (const { trail, at, colour } of this.badges) if (trail) drawTrail(context, [...trail.map(screen), at], colour, theme.paper, bold);
    for (const badge of badges.filter(({ offset }) => offset)) {
      const { at: [x, y], w, h, offset, colour, text } = badge;
      badge.shown = offset.map((goal, axis) => mix(badge.shown?.[axis] ?? goal, goal, 0.3));
      travelling ||= Math.hypot(offset[0] - badge.shown[0], offset[1] - badge.shown[1]) > 0.5;
      const left = clamp(x + badge.shown[0], 1, width - w - 1), top = clamp(y + badge.shown[1], 1, height - h - 1);
      badge.box = { x: left + w / 2, y: top + h / 2, w, h };
      context.beginPath();
      context.moveTo(x, y), context.lineTo(clamp(x, left, left + w), clamp(y, top, top + h));
      Object.assign(context, { strokeStyle: theme.ink, lineWidth: 1 }).stroke();
      if (badge.trail) {
        context.beginPath();
        context.arc(x, y, bold + 1.5, 0, 7);
        Object.assign(context, { fillStyle: colour }).fill();
        strokeCased(context, theme.ink, theme.paper, 2);
      }
      drawLabel(context, text, left, top, w, h, colour, "#fff", theme.paper);
    }
    return travelling;
  }
}
