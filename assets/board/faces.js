// The samples' pictures and captions. They come on sheets: one at first, and more on request if there is a server.

const MOST_SHEETS = 400;

class Faces {
  // `request(samples)` asks for another sheet. `arrived` is called when there is more to draw.
  constructor(request, arrived) {
    Object.assign(this, { request, arrived, sheets: [] });
    this.reset();
  }

  reset(first) {
    for (const sheet of this.sheets) URL.revokeObjectURL(sheet.url);
    Object.assign(this, { sheets: [], known: new Map(), asked: new Set(), wanted: [], first });
    if (first) this.add(first);
  }

  add(sheet) {
    if (this.sheets.length > MOST_SHEETS) this.reset(this.first);
    this.sheets.push(sheet);
    (sheet.samples = unpack(sheet.samples)).forEach((sample, place) => this.known.set(sample, { sheet, place }));
    if (!sheet.image) return this.arrived();
    const picture = new Blob([bytesOf(sheet.image.split(",")[1])]);
    sheet.url = URL.createObjectURL(picture);
    createImageBitmap(picture).then((bitmap) => ((sheet.bitmap = bitmap), this.arrived()));
  }

  get(sample) {
    if (this.first && this.request && !this.known.has(sample) && !this.asked.has(sample)) {
      this.asked.add(sample);
      if (this.wanted.push(sample) === 1) setTimeout(() => this.askForWanted(), 30);
    }
    return this.known.get(sample);
  }

  askForWanted() {
    while (this.wanted.length) this.request(this.wanted.splice(0, 200));
  }

  caption(sample) {
    const face = this.get(sample);
    return face?.sheet.captions[face.place];
  }

  // Fills an element with a sample's picture. Returns whether it could.
  paint(tile, sample) {
    const { sheet, place } = this.get(sample) ?? {};
    if (!sheet?.url) return false;
    const { columns, rows, url } = sheet, share = (index, count) => (100 * index) / (count - 1 || 1);
    const position = `${share(place % columns, columns)}% ${share(Math.floor(place / columns), rows)}%`;
    tile.style.background = `url(${url}) ${position} / ${100 * columns}% ${100 * rows}%`;
    tile.title ||= sheet.captions[place];
    return true;
  }

  draw(context, sample, left, top, size) {
    const { sheet, place } = this.get(sample) ?? {};
    if (!sheet?.bitmap) return false;
    const side = sheet.bitmap.width / sheet.columns;
    context.drawImage(sheet.bitmap, (place % sheet.columns) * side, Math.floor(place / sheet.columns) * side, side, side, left, top, size, size);
    return true;
  }
}
