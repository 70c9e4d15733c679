// Turns what a person does to a control into a gesture, and redraws HTML without disturbing the control in their hand.
// Only input events send anything. A redraw sets properties, which fires none.

// Which of its stops a slider is at. Those of a timeline lie at uneven places.
function stopOf({ value, dataset: { places } }) {
  return places ? Math.max(0, JSON.parse(places).findLastIndex((place) => place <= value)) : value;
}

class Controls {
  // `send(name, value)` returns the gesture's number. `released` is called when a control may be redrawn again.
  constructor(send, released) {
    Object.assign(this, { send, released, done: 0, held: null, edited: null });
  }

  listen(root) {
    const control = (target) => target.closest(".control, button, [data-sample]");
    root.addEventListener("pointerdown", ({ target }) => {
      (this.held = control(target)), (this.tabbed = false);
      const letGo = new AbortController();
      const release = () => (letGo.abort(), setTimeout(() => ((this.held = null), this.released()))); // after the click
      for (const type of ["pointerup", "pointercancel", "pointerover"]) { // an open menu swallows the release
        addEventListener(type, (event) => event.buttons || release(), { signal: letGo.signal });
      }
    });
    root.addEventListener("click", ({ target }) => {
      const button = target.closest("button"), tile = target.closest("[data-sample]");
      if (button) this.send(button.name, button.value), button.closest("details.minor")?.removeAttribute("open");
      else if (tile) this.send("select", [+tile.dataset.sample]);
    });
    const atOnce = (field) => field.type === "range" || "asTyped" in field.dataset;
    root.addEventListener("input", ({ target }) => {
      if (["text", "number"].includes(target.type)) this.edited = control(target);
      if (atOnce(target)) this.report(target);
    });
    root.addEventListener("change", ({ target }) => {
      if (!atOnce(target)) (this.edited = null), this.report(target);
    });
    root.addEventListener("keydown", (event) => { // on a timeline, an arrow key goes to the next frame
      const { target } = event, way = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
      if (!way || !target.dataset.places) return;
      const places = JSON.parse(target.dataset.places);
      event.preventDefault();
      target.value = places[clamp(stopOf(target) + way, 0, places.length - 1)];
      this.report(target);
    });
    root.addEventListener("scroll", ({ target }) => { // a long list grows as its end comes near
      const more = target.querySelector?.("button[name=more]");
      if (more && !(more.gesture > this.done) && more.offsetTop < target.scrollTop + 2 * target.clientHeight) more.gesture = this.send("more");
    }, true);
    root.addEventListener("focusout", () => this.edited && ((this.edited = null), this.released()));
  }

  // Presses the button whose data-key was typed. It waits a moment if that is the beginning of another's, as 1 is of 12.
  press(root, event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches("input, select, textarea")) return;
    const buttons = [...root.querySelectorAll("button[data-key]")], typed = (this.typed ?? "") + event.key.toLowerCase();
    const choose = (key) => ((this.typed = ""), buttons.find(({ dataset }) => dataset.key === key)?.click());
    if (!buttons.length || (event.key === "Enter" && this.tabbed && event.target.matches("button, a, summary"))) return;
    this.tabbed ||= event.key === "Tab"; // Enter then belongs to whatever has the focus
    clearTimeout(this.timer);
    if (event.key === "Enter") return event.preventDefault(), choose(this.typed || "enter");
    if (!/^\d+$/.test(typed) || !buttons.some(({ dataset: { key } }) => key !== typed && key.startsWith(typed))) return choose(typed);
    this.typed = typed;
    this.timer = setTimeout(() => choose(typed), 700);
  }

  report(field) {
    const control = field.closest(".control"), stops = field.dataset.stops;
    const value = stops ? JSON.parse(stops)[stopOf(field)] : field.type === "checkbox" ? field.checked : field.value;
    if (stops && control.querySelector("output")) control.querySelector("output").value = field.ariaValueText = value;
    control.gesture = this.send(field.name, value);
    control.classList.add("awaiting");
  }

  // A control keeps what the person put in it until they let go and the server has answered.
  inUse(node) {
    return node === this.held || node === this.edited || node.gesture > this.done;
  }

  // Makes `live`'s children match `wanted`'s, in place. Returns whether it had to leave any as they were.
  morph(live, wanted) {
    const nodes = [...wanted.childNodes];
    const rows = new Set(nodes.map((node) => node.dataset?.row)); // so that a field being typed in stays with its row
    for (const old of [...live.children]) if (old.dataset.row && !rows.has(old.dataset.row)) old.remove();
    let left = false;
    nodes.forEach((node, index) => {
      const old = live.childNodes[index];
      if (!old) live.append(node);
      else if (old.dataset?.row && old.dataset.row !== node.dataset?.row) old.before(node);
      else if (old.nodeName !== node.nodeName || old.type !== node.type) old.replaceWith(node);
      else if (old.nodeType === Node.TEXT_NODE) old.data === node.data || (old.data = node.data);
      else if (this.inUse(old)) left = true;
      else left = this.update(old, node) || left;
    });
    while (live.childNodes.length > nodes.length) live.lastChild.remove();
    return left;
  }

  update(old, node) {
    const { value, checked } = node;
    for (const name of old.getAttributeNames()) if (name !== "open" && !node.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    const left = this.morph(old, node);
    if (old.matches("input, select") && old.value !== value) old.value = value;
    if (old.matches("input")) old.checked = checked;
    return left;
  }
}
