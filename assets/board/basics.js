// Small helpers that the other files share.

const nextPaint = () => new Promise((done) => (requestAnimationFrame(done), setTimeout(done, 200)));
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const mix = (a, b, t) => a + (b - a) * t;

function element(tag, className, parent) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

function bytesOf(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

// An array as figures/style.py packs it.
function unpack(packed) {
  if (!packed?.dtype) return packed;
  return new { u1: Uint8Array, i2: Int16Array, i4: Int32Array, f4: Float32Array }[packed.dtype](bytesOf(packed.bdata).buffer);
}

function download(href, name = "") {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
