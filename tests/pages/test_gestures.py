"""Real gestures in random order, mostly without waiting for the screen, against a model of what they ask for."""

import random
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.driving import go_to, press, settle, wait_for

STOPS = {
    "alpha": ["0.1", "0.2", "0.5", "1", "2", "4", "10", "30", "100", "1000"],
    "tol": ["0", "0.0001", "0.0003", "0.001", "0.003", "0.01", "0.03", "0.1"],
    "noise": ["0", "0.05", "0.1", "0.15", "0.2", "0.3", "0.4", "0.5", "0.6", "0.7", "0.8"],
}
LABELS = {"alpha": "α", "tol": "tol", "noise": "Noise"}
DEFAULTS = {"alpha": "1", "tol": "0.001", "seed": "0"}
MOST_RUNS = 10


@dataclass(eq=False)
class Run:
    settings: dict
    past: list = field(default_factory=list)  # every choice of settings that its timeline may show
    used: bool = False
    rewound_to: dict | None = None

    @property
    def shown(self):
        return self.rewound_to or self.settings


class Model:
    def __init__(self, settings):
        self.runs = [Run(settings, [settings])]
        self.run = self.runs[0]

    def adopt(self, run):
        self.runs = [kept for kept in self.runs if kept.used or kept is not self.run] + [run]
        self.runs, self.run = self.runs[-MOST_RUNS:], run

    def steer(self):
        if (parent := self.run).rewound_to:
            self.adopt(Run(parent.rewound_to, list(parent.past), used=True))
            parent.rewound_to = None
        return self.run

    def move(self, name, value):
        if self.run.shown.get(name) != value:
            run = self.steer()
            run.settings = run.settings | {name: value}
            run.past.append(run.settings)

    def restart(self, name, value):
        settings = self.run.shown | {name: value}
        self.adopt(Run(settings, [settings, *(earlier | {name: value} for earlier in self.run.past)]))


class User:
    def __init__(self, page, model, seed):
        self.page, self.model, self.random = page, model, random.Random(seed)
        self.menu = page.get_by_role("combobox", name="Run", exact=True)
        self.methods_in_flight = {model.run.shown["method"]}

    def linked(self):
        query = dict(parse_qsl(urlsplit(self.page.url).query))
        return DEFAULTS | {name: value for name, value in query.items() if name not in ("data", "size", "max_steps")}

    def check(self):
        """The Run list, the controls and the link all say what the model says."""
        page, model = self.page, self.model
        settle(page)
        shown = model.run.shown
        assert self.linked() == shown
        listed = self.menu.evaluate("menu => [menu.length, menu.length - 1 - menu.selectedIndex]")
        assert listed == [len(model.runs), model.runs.index(model.run)]
        assert page.get_by_role("radio", name=shown["method"].upper(), exact=True).is_checked()
        assert page.get_by_label("Clusters K").input_value() == shown["n_clusters"]
        for name in LABELS.keys() & shown.keys():
            assert STOPS[name][int(self.slider(name).input_value())] == shown[name]
        assert page.locator(".notice").all_inner_texts() == []
        self.methods_in_flight = {shown["method"]}

    def slider(self, name):
        return self.page.get_by_role("slider", name=LABELS[name], exact=True)

    def movable(self):
        if "depict" in self.methods_in_flight:  # α is off, or is about to come on
            self.check()
        return self.random.choice([name for name in STOPS if name != "alpha" or "depict" not in self.methods_in_flight])

    def drag(self, slider, shares):
        box = slider.bounding_box()
        for index, share in enumerate(shares):
            self.page.mouse.move(box["x"] + 8 + share * (box["width"] - 16), box["y"] + box["height"] / 2)
            self.page.mouse.down() if index == 0 else None
        self.page.mouse.up()

    def drag_a_slider(self):
        stops = STOPS[name := self.movable()]
        path = self.random.sample(range(len(stops)), 3)
        self.drag(self.slider(name), [index / (len(stops) - 1) for index in path])
        for index in path:
            self.model.move(name, stops[index])

    def key_a_slider(self):
        stops, rights = STOPS[name := self.movable()], self.random.randrange(4)
        for key in ("End", "Home", *["ArrowRight"] * rights):
            self.slider(name).press(key)
        for value in (stops[-1], *stops[: rights + 1]):
            self.model.move(name, value)

    def click_a_method(self):
        method = self.random.choice(
            [name for name in ("dec", "dcec", "depict") if name != self.model.run.shown["method"]]
        )
        self.page.get_by_role("radio", name=method.upper(), exact=True).click()
        self.model.restart("method", method)
        self.methods_in_flight.add(method)

    def type_k(self):
        k = self.random.choice([str(k) for k in range(2, 13) if str(k) != self.model.run.shown["n_clusters"]])
        self.page.get_by_label("Clusters K").fill(k)
        self.page.keyboard.press(self.random.choice(["Enter", "Tab"]))
        self.model.restart("n_clusters", k)

    def pick_a_run(self, run=None):
        self.check()
        self.model.run = run or self.random.choice(self.model.runs)
        self.menu.select_option(index=len(self.model.runs) - 1 - self.model.runs.index(self.model.run))
        self.methods_in_flight.add(self.model.run.shown["method"])
        if not run and self.random.random() < 0.5:
            self.drag_a_slider()
        self.check()

    def drag_the_timeline(self):
        self.check()
        end = self.random.choice([1.2, self.random.random()])
        self.drag(self.page.get_by_role("slider", name="Timeline"), [0, 0.3, 0.6, end])
        settle(self.page)
        run = self.model.run
        run.rewound_to = self.linked() if "Rewound" in self.page.locator(".board .status").inner_text() else None
        assert run.shown in run.past
        assert end < 1 or not run.rewound_to

    def play_or_pause(self):
        self.check()
        if (button := self.page.locator(".transport .primary")).is_enabled():
            button.click()
            self.model.steer().used = True

    def reload(self):
        self.page.reload()
        self.check()

    def switch_page(self):
        name, text = self.random.choice([("Inspect", "Run"), ("Compare", "Runs on"), ("Data", "In use now")])
        go_to(self.page, name)
        self.page.get_by_role("button", name="Slow motion").wait_for(state="detached")
        wait_for(self.page, text)
        go_to(self.page, "Train")
        wait_for(self.page, "Clusters K")
        self.check()


GESTURES = {
    User.drag_a_slider: 5, User.key_a_slider: 3, User.click_a_method: 4, User.type_k: 2, User.pick_a_run: 3,
    User.drag_the_timeline: 3, User.play_or_pause: 5, User.reload: 1, User.switch_page: 1,
}  # fmt: skip


@pytest.mark.parametrize(("data", "slowdown", "seed"), [("mnist-test&size=200", 1, 1), ("toy-blobs&size=150", 2, 2)])
def test_every_run_holds_what_was_asked(visit, data, slowdown, seed):
    page = visit(f"?data={data}&n_clusters=3")
    wait_for(page, "Ready. Press Play")
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": slowdown})
    model = Model(DEFAULTS | {"method": "dcec", "n_clusters": "3"})
    user = User(page, model, seed)
    gestures = user.random.choices(list(GESTURES), list(GESTURES.values()), k=100)
    assert set(gestures) == set(GESTURES)
    for gesture in gestures:
        gesture(user)
    assert len(model.runs) > 3
    for run in model.runs:
        user.pick_a_run(run)
    press(page, "Save…")  # its Python is written from what the worker was given, not from the controls
    script, names = page.get_by_test_id("stCode").inner_text(), {}
    exec(script[: script.index("run = fit")], names)
    trained = names["settings"].after(names["changes"])
    assert all(str(getattr(trained, name)).removesuffix(".0") == value for name, value in model.run.shown.items())
