// A board in a replay, where every frame is already here. A panel that is null is as in the frame before.

export function replay(root, sheet, frames, { layout = "train", atEnd } = {}) {
  let at = 0, timer;
  const show = () => {
    const transport = { html: `<button class="primary" name="toggle">${timer ? "Pause" : "Play"}</button>` };
    board.show({ panels: layout === "scenes" ? frames[at] : { ...frames[at], transport }, layout, zoomScope: "replay" });
    if (at === frames.length - 1) atEnd?.();
  };
  const stop = () => (timer = clearInterval(timer));
  const board = new Board(root, (name, value) => {
    const last = frames.length - 1;
    if (name === "scrub") stop(), (at = value === "end" ? last : +value);
    else if (name === "toggle" && timer) stop();
    else if (name === "toggle") {
      if (at === last) at = 0;
      timer = setInterval(() => ((at = Math.min(at + 1, last)) === last && stop(), show()), 400);
    }
    show();
  });
  // Puts other frames in, and shows the same moment of them.
  const load = (others) => {
    others.forEach((frame, index) => Object.keys(frame).forEach((name) => (frame[name] ??= others[index - 1][name])));
    at = at && at === frames.length - 1 ? others.length - 1 : Math.min(at, others.length - 1);
    frames = others;
    show();
  };
  board.faces.reset(sheet);
  load(frames);
  return load;
}
