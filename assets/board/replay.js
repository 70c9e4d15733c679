// A board in a replay, where every frame is already here.

export function replay(root, sheet, frames) {
  const last = frames.length - 1;
  let at = 0, timer;
  const show = () => {
    const transport = { html: `<button class="primary" name="toggle">${timer ? "Pause" : "Play"}</button>` };
    const timeline = { html: `<div class="control"><input type="range" name="scrub" aria-label="Timeline" max="${last}" value="${at}"></div>` };
    if (!WEBGL) for (const trace of frames[at].map.figure.data) trace.type = "scatter";
    board.show({ panels: { transport, timeline, ...frames[at] }, layout: "train" });
  };
  const stop = () => (timer = clearInterval(timer));
  const board = new Board(root, (name, value) => {
    if (name === "scrub") stop(), (at = +value);
    else if (name === "toggle" && timer) stop();
    else if (name === "toggle") {
      if (at === last) at = 0;
      timer = setInterval(() => ((at = Math.min(at + 1, last)) === last && stop(), show()), 400);
    }
    show();
  });
  board.setSheet(sheet);
  show();
}
