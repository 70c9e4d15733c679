// Draws the parts of a map. Positions are in CSS pixels; `theme` has the page's ink, paper and font.

// Stamps discs straight into the pixels: 100,000 take 4 ms, where the canvas's own arcs take over 100.
function stampPoints(image, scale, xs, ys, colours, palette, radius, selected) {
  const { width, height } = image, pixels = new Uint32Array(image.data.buffer).fill(0);
  const inks = palette.map((hex) => [1, 3, 5].reduce((ink, at, i) => ink | (parseInt(hex.substr(at, 2), 16) << (8 * i)), 0));
  const r = radius * scale, reach = Math.ceil(r - 0.5), offsets = [], covers = [];
  for (let dy = -reach; dy <= reach; dy++) for (let dx = -reach; dx <= reach; dx++) {
    const cover = clamp(r + 0.5 - Math.hypot(dx, dy), 0, 1);
    if (cover > 0.1) offsets.push(dy * width + dx), covers.push(cover);
  }
  for (const [wanted, opacity] of selected ? [[0, 44], [1, 255]] : [[1, 165]]) {
    const alphas = Int32Array.from(covers, (cover) => cover * opacity), steps = Int32Array.from(offsets), solid = opacity / 2;
    for (let i = 0; i < xs.length; i++) {
      const x = Math.round(xs[i] * scale), y = Math.round(ys[i] * scale);
      if ((selected && selected[i] !== wanted) || !(x >= reach && y >= reach && x < width - reach && y < height - reach)) continue;
      const centre = y * width + x, ink = inks[colours[i]];
      for (let j = 0; j < steps.length; j++) {
        const at = centre + steps[j], under = pixels[at] >>> 24, alpha = alphas[j];
        if (alpha > solid || alpha > under) pixels[at] = ink | ((alpha > under ? alpha : under) << 24);
      }
    }
  }
}

// Strokes the current path over a wider one, so that it shows on points of its own colour.
function strokeCased(context, colour, casing, width, rim = 3) {
  Object.assign(context, { lineCap: "round", lineJoin: "round", strokeStyle: casing, lineWidth: width + rim }).stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke();
}

function arrowHead(context, x, y, angle, size) {
  context.moveTo(x - size * Math.cos(angle - 0.55), y - size * Math.sin(angle - 0.55));
  context.lineTo(x, y);
  context.lineTo(x - size * Math.cos(angle + 0.55), y - size * Math.sin(angle + 0.55));
}

// A dot where it began, and chevrons that point along it.
function drawTrail(context, points, colour, casing, width) {
  const lengths = points.map(([x, y], i) => (i ? Math.hypot(x - points[i - 1][0], y - points[i - 1][1]) : 0));
  const total = lengths.reduce((sum, length) => sum + length, 0);
  if (total < 10) return;
  context.beginPath();
  context.arc(...points[0], width / 3, 0, 7);
  for (const point of points) context.lineTo(...point);
  const gap = total / Math.ceil(total / 70);
  for (let i = 1, due = gap * 0.6; i < points.length && total > 18; due -= lengths[i++]) {
    const [[x0, y0], [x1, y1]] = [points[i - 1], points[i]];
    for (; due < lengths[i]; due += gap) {
      arrowHead(context, mix(x0, x1, due / lengths[i]), mix(y0, y1, due / lengths[i]), Math.atan2(y1 - y0, x1 - x0), 2.3 * width);
    }
  }
  strokeCased(context, colour, casing, width, width + 1);
}

function drawArrows(context, arrows, theme) {
  context.beginPath();
  for (const [[x0, y0], [x1, y1]] of arrows) {
    context.moveTo(x0, y0), context.lineTo(x1, y1);
    arrowHead(context, x1, y1, Math.atan2(y1 - y0, x1 - x0), Math.min(7, Math.hypot(x1 - x0, y1 - y0) / 2));
  }
  strokeCased(context, theme.ink, theme.paper, 1.8);
}

function drawRings(context, places, theme, square = false) {
  context.beginPath();
  const [r, lineWidth] = places.length > 80 ? [3.5, 0.8] : [5.5, 1.6]; // a crowd of bold ones would hide the map
  for (const [x, y] of places) square ? context.rect(x - r, y - r, 2 * r, 2 * r) : (context.moveTo(x + r, y), context.arc(x, y, r, 0, 7));
  Object.assign(context, { strokeStyle: theme.ink, lineWidth }).stroke();
}

function drawLabel(context, text, left, top, width, height, fill, ink, rim) {
  context.beginPath();
  context.roundRect(left, top, width, height, 6);
  Object.assign(context, { fillStyle: fill }).fill();
  Object.assign(context, { strokeStyle: rim, lineWidth: 1.5 }).stroke();
  Object.assign(context, { fillStyle: ink, textAlign: "center", textBaseline: "middle" }).fillText(text, left + width / 2, top + height / 2 + 1, width - 6);
}

// Gives each badge the nearby place, inside the map, that covers the fewest points and no other badge.
function placeBadges(badges, xs, ys, width, height) {
  const cell = 6, columns = Math.ceil(width / cell) + 2, sums = new Float32Array(columns * (Math.ceil(height / cell) + 2));
  const index = (x, y) => (Math.floor(y / cell) + 1) * columns + Math.floor(x / cell) + 1;
  for (let i = 0; i < xs.length; i++) if (xs[i] >= 0 && xs[i] < width && ys[i] >= 0 && ys[i] < height) sums[index(xs[i], ys[i])] = 1;
  for (let at = columns + 1; at < sums.length; at++) if (at % columns) sums[at] += sums[at - 1] + sums[at - columns] - sums[at - columns - 1];
  const taken = [{ left: width - 170, top: 0, w: 170, h: 30 }, ...badges.map(({ at: [x, y] }) => ({ left: x - 7, top: y - 7, w: 14, h: 14 }))];
  for (const badge of badges) {
    const { at: [x, y], w, h } = badge;
    let best = { cost: Infinity };
    for (let choice = 0; choice < 84; choice++) {
      const angle = ((choice % 12) * Math.PI) / 6 - Math.PI / 2, gap = 9 + 14 * Math.floor(choice / 12);
      const left = clamp(x + Math.cos(angle) * (gap + w / 2) - w / 2, 1, width - w - 2);
      const top = clamp(y + Math.sin(angle) * (gap + h / 2) - h / 2, 1, height - h - 2);
      const covered = sums[index(left + w, top + h)] - sums[index(left - cell, top + h)] - sums[index(left + w, top - cell)] + sums[index(left - cell, top - cell)];
      const clashes = taken.filter((box) => left < box.left + box.w + 2 && box.left < left + w + 2 && top < box.top + box.h + 2 && box.top < top + h + 2);
      const cost = (90 * covered * cell * cell) / (w * h) + gap + 400 * clashes.length - 22 * (choice === badge.choice); // no hopping about
      if (cost < best.cost) best = { cost, choice, left, top, w, h };
    }
    taken.push(best);
    Object.assign(badge, { choice: best.choice, offset: [best.left - x, best.top - y] });
  }
}
