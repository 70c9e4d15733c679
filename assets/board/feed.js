// Keeps a board on a page connected: gestures go out in order, each naming the run on screen, and news comes in.

const GONE = 4404; // the server does not know this board

function notify(text, lasting = false) {
  const notice = document.querySelector(".notice") ?? element("div", "notice", document.body);
  Object.assign(notice, { role: "alert", textContent: text, onclick: () => notify("") });
  clearTimeout(notice.timer);
  if (!lasting) notice.timer = setTimeout(() => (notice.textContent = ""), 9000);
}

class Feed {
  constructor(root, path) {
    Object.assign(this, { root, path, page: location.pathname, sent: 0, done: 0 });
    this.board = new Board(root, (name, value) => this.send(name, value), (faces) => this.tell({ faces }));
    new MutationObserver((_, watcher) => root.isConnected || (watcher.disconnect(), this.close()))
      .observe(document.body, { childList: true, subtree: true });
    this.connect();
  }

  connect() {
    if (!this.root.isConnected) return;
    this.socket = new WebSocket(address(this.path).replace(/^http/, "ws"));
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data)).catch((error) => notify(error.message));
    this.socket.onclose = ({ code }) => {
      if (!this.root.isConnected) return;
      if (code === GONE && this.subject !== undefined) return location.reload();
      this.offline = true;
      notify(code === GONE ? "The server does not know this page. Reload it." : "The server cannot be reached.", true);
      this.board.controls.done = this.done = this.sent; // no answer will come: show what the server last said
      this.board.redraw();
      setTimeout(() => this.connect(), 1000);
    };
  }

  tell(message) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  send(name, value) {
    if (this.socket.readyState !== WebSocket.OPEN) {
      notify("Nothing was changed: the server cannot be reached.", true);
      return setTimeout(() => this.board.redraw()), 0;
    }
    this.tell({ number: ++this.sent, seen: this.done, subject: this.subject, name, value });
    this.root.ariaBusy = true;
    return this.sent;
  }

  async receive(news) {
    if (news.notice) return notify(news.notice);
    if (news.download) return download(address(`${this.path}/download`));
    if (news.faces) return this.board.faces.first?.of === news.faces.of && this.board.faces.add(news.faces);
    const { socket, root, board } = this;
    try {
      if (!root.isConnected) return;
      if (this.offline) (this.offline = false), notify("");
      if ("sheet" in news) board.faces.reset(news.sheet);
      [this.subject, this.done] = [news.subject, Math.max(this.done, news.done)];
      board.show({ ...news, done: this.done });
      this.tellPage(news);
      await nextPaint();
    } finally {
      if (socket.readyState === WebSocket.OPEN) socket.send('"drawn"');
    }
  }

  tellPage({ link, state, server, subject }) {
    const { root } = this;
    if (link && link !== location.search && location.pathname === this.page) history.replaceState(history.state, "", link);
    if (state !== this.state && state !== root.drawnFor) root.outdate(state);
    if ((sessionStorage.declabServer ?? server) !== server) {
      notify("The server was restarted, so earlier runs are gone, except named or corrected ones on its own machine.");
    }
    [this.state, sessionStorage.declabServer, root.dataset.subject] = [state, server, subject];
    root.ariaBusy = this.done < this.sent;
  }

  close() {
    this.socket.close();
    this.board.close();
  }
}
