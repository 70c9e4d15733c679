// A board in a replay, where every frame is already here. A panel that is null is as in the frame before.

export function replay(root, sheet, frames, layout = "train") {
  const last = frames.length - 1;
  let at = 0, timer;
  frames.forEach((frame, index) => Object.keys(frame).forEach((name) => (frame[name] ??= frames[index - 1][name])));
  const show = () => {
    const transport = { html: `<button class="primary" name="toggle">${timer ? "Pause" : "Play"}</button>` };
    board.show({ panels: { ...frames[at], transport }, layout, zoomScope: "replay" });
  };
  const stop = () => (timer = clearInterval(timer));
  const board = new Board(root, (name, value) => {
    if (name === "scrub") stop(), (at = value === "end" ? last : +value);
    else if (name === "toggle" && timer) stop();
    else if (name === "toggle") {
      if (at === last) at = 0;
      timer = setInterval(() => ((at = Math.min(at + 1, last)) === last && stop(), show()), 400);
    }
    show();
  });
  board.faces.reset(sheet);
  show();
}
