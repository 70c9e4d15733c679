// What Streamlit calls on every rerun, for each of the things that pages/widgets/boards.py puts on a page.

const KINDS = {
  board(parent, { feed, state }, { setTriggerValue }) {
    let root = parent.querySelector(".board");
    const fresh = root?.feed !== feed;
    if (fresh) root?.remove(), (root = element("div", "board", parent));
    Object.assign(root, { feed, drawnFor: state, outdate: (state) => setTriggerValue("outdated", state) });
    if (fresh) new Feed(root, feed);
  },

  dock(parent) {
    if (!parent.querySelector(".dock")) element("div", "dock", parent);
    dock();
  },

  figure(parent, { figure, height }) {
    const div = parent.querySelector(".still") ?? element("div", "still", parent);
    div.style.height = `${height}px`;
    if (div.json === figure) return;
    div.json = figure;
    (div.chart ??= new Plot(div)).show(JSON.parse(figure));
  },

  // Only the browser knows whether its address was just opened, or reloaded, gone back to or merely reconnected.
  arrival(parent, data, { setStateValue }) {
    if (parent.answered) return;
    parent.answered = true;
    setStateValue("opened", performance.getEntriesByType("navigation")[0].type === "navigate" && !window.declabSettled);
  },
};

export default function (component) {
  const { parentElement, data } = component;
  KINDS[data.kind](parentElement, data, component);
  window.declabSettled = true;
}
