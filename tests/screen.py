"""A board as a browser would use it, without the browser."""

import json
import re

from declab.serving.feed import Feed


class Screen:
    """Shows a board as of the last `look`, however much has happened since."""

    def __init__(self, board):
        self.feed, self.sent, self.panels = Feed(board), 0, {}
        self.look()

    def look(self):
        self.news = json.loads(self.feed.news())
        self.panels = {name: panel or self.panels[name] for name, panel in self.news["panels"].items()}
        return self

    def use(self, name, value=None):
        self.sent += 1
        seen = {"seen": self.news["done"], "subject": self.news["subject"]}
        return self.feed.take({"number": self.sent, "name": name, "value": value, **seen})

    def text(self, panel):
        return re.sub("<[^>]*>", "", self.panels[panel]["html"])
