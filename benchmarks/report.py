"""docs/benchmarks.md, from the results and the text in template.md."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, median
from string import Template
from typing import Any

from benchmarks.accuracy import SEEDS
from benchmarks.datasets import DRAWS, TABLES
from benchmarks.interfaces import FEATURES, SIZES
from benchmarks.real import HELD_OUT, TUNED_ON
from benchmarks.results import Result
from declab.analysis.scores import PUBLISHED
from declab.methods import METHODS

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
_NAMES = [method.upper() for method in METHODS]


class Results:
    def __init__(self, rows: list[Result]) -> None:
        self.rows = rows

    def all(self, suite: str, **key: Any) -> list[Result]:
        """The rows with exactly this key, under any seed."""
        rows = [row for row in self.rows if row["suite"] == suite]
        found = [row for row in rows if {name: value for name, value in row["key"].items() if name != "seed"} == key]
        if not found:
            raise LookupError(f"{suite} {key} is not measured yet")
        return found

    def one(self, suite: str, **key: Any) -> Result:
        return self.all(suite, **key)[0]


def write_page(rows: list[Result]) -> None:
    results = Results(rows)
    parts = (_fast, _unequal, _real, _tables, _pins, _verdict, _ablation, _paper)
    times = (_time, _scaling, _backbone, _interfaces, _page, _classroom)
    tables = {part.__name__[1:]: _table(list(part(results))) for part in (*parts, *times)}
    tables["repeated"] = f"{results.one('classroom', runs='different')['repeated']:.1%}"
    template = Template(Path(__file__).with_name("template.md").read_text("utf-8"))
    PAGE.write_text(template.substitute(tables, machine="; ".join(sorted({row["machine"] for row in rows}))), "utf-8")


def _table(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


def _mid(rows: list[Result], name: str) -> str:
    return f"{median(row[name] for row in rows):.3f}"


def _published(data: str, method: str) -> str:
    return "{:.3f} / {:.3f}".format(*PUBLISHED[data][method]) if method in PUBLISHED[data] else "none"


def _fast(results: Results) -> Iterable[list[str]]:
    yield ["Data", "Method", "ACC", "Lowest to highest", "NMI", "Published ACC / NMI"]
    for data in SEEDS:
        for method in METHODS:
            rows = results.all("fast", data=data, method=method)
            spread = f"{min(row['acc'] for row in rows):.3f} to {max(row['acc'] for row in rows):.3f}"
            yield [
                data,
                method.upper(),
                f"**{_mid(rows, 'acc')}**",
                spread,
                _mid(rows, "nmi"),
                _published(data, method),
            ]


def _real(results: Results) -> Iterable[list[str]]:
    yield ["Data", "Features", "k-means", "UMAP + k-means", "Leiden", *_NAMES, "DCEC's gain on a k-means start"]
    for title, names in (("tuned on", TUNED_ON), ("held out", HELD_OUT)):
        table = []
        for data in names:
            others, from_kmeans = results.one("real", data=data), results.one("real", data=data, start="kmeans")
            row = [others[name] for name in ("kmeans", "umap", "leiden")]
            row += [results.one("real", data=data, method=method)["acc"] for method in METHODS]
            table.append([*row, from_kmeans["acc"] - from_kmeans["start"]])
            yield [data, others["features"], *(f"{value:.3f}" for value in table[-1])]
        yield [f"**Mean, {title}**", "", *(f"**{fmean(column):.3f}**" for column in zip(*table, strict=True))]


def _backbone(results: Results) -> Iterable[list[str]]:
    row = results.one("backbone")
    yield [f"{row['n']} flowers", "Seconds", "ACC"]
    yield ["transformers' pipeline", f"{row['stock seconds']:.0f}", f"{row['stock acc']:.3f}"]
    yield ["declab", f"{row['seconds']:.0f}", f"{row['acc']:.3f}"]


def _tables(results: Results) -> Iterable[list[str]]:
    rows = [results.one("tables", data=data, method="dcec") for data in TABLES]
    yield ["", *TABLES]
    yield from (
        [title, *(f"{row[name]:.3f}" for row in rows)] for title, name in (("k-means", "kmeans"), ("DCEC", "acc"))
    )


def _pins(results: Results) -> Iterable[list[str]]:
    yield ["Data", "Unaided", "With pins", "LabelSpreading"]
    names = TUNED_ON | HELD_OUT
    table = [[results.one("pins", data=data)[name] for name in ("unaided", "guided", "spreading")] for data in names]
    yield from ([data, *(f"{value:.3f}" for value in row)] for data, row in zip(names, table, strict=True))
    yield ["**Mean**", *(f"**{fmean(column):.3f}**" for column in zip(*table, strict=True))]


def _verdict(results: Results) -> Iterable[list[str]]:
    yield ["Data", "True K", "The scan's picks", "Verdict at the true K", "Its cost"]
    for data in TUNED_ON | HELD_OUT:
        row = results.one("verdict", data=data)
        picks = ", ".join(map(str, row["picks"][:6])) + "…" * (len(row["picks"]) > 6)
        yield [
            data,
            str(row["k"]),
            picks or "none",
            row["verdict"],
            f"{row['judging'] / row['fit']:.0%} of {row['fit']:.1f} s",
        ]


def _unequal(results: Results) -> Iterable[list[str]]:
    yield ["Method", "Median ACC", "Lowest", "Draws at 0.93 or more"]
    for method in METHODS:
        accs = [results.one("unequal", data=data, method=method)["acc"] for data in DRAWS]
        yield [
            method.upper(),
            f"{median(accs):.3f}",
            f"{min(accs):.3f}",
            f"{sum(acc >= 0.93 for acc in accs)} of {len(accs)}",
        ]


def _ablation(results: Results) -> Iterable[list[str]]:
    yield ["Run", "Autoencoder + k-means", "Start", "End"]
    dcec, dec = {"data": "usps", "method": "dcec"}, {"data": "usps", "method": "dec", "start": "kmeans"}
    variants = {
        "DCEC": results.all("fast", **dcec)[:3],
        "DCEC, no augmentation": results.all("ablation", **dcec, augment=False),
        "DCEC, k-means start": results.all("ablation", **dcec, start="kmeans"),
        "DCEC, neither": results.all("ablation", **dcec, augment=False, start="kmeans"),
        "DEC, k-means start": results.all("frozen", **dec, frozen=False),
        "DEC, k-means start, frozen encoder": results.all("frozen", **dec, frozen=True),
    }
    variants |= {
        "DEPICT, seed 0": results.all("fast", data="usps", method="depict")[:1],
        "The same, with the paper's balanced target": results.all(
            "target", data="usps", method="depict", target="balanced"
        ),
        "DCEC on fashion-mnist": results.all("fast", data="fashion-mnist", method="dcec"),
        "The same, no anchor": results.all("anchor", data="fashion-mnist", method="dcec", anchor=False),
    }
    for title, rows in variants.items():
        yield [title, *(_mid(rows, name) for name in ("autoencoder", "start", "acc"))]


def _paper(results: Results) -> Iterable[list[str]]:
    yield [
        "Data",
        "Method",
        "Share of the schedule",
        "Clustering steps, at most",
        "Start",
        "ACC / NMI",
        "Published",
        "Gap in ACC",
    ]
    for row in sorted(
        (row for row in results.rows if row["suite"] == "paper"),
        key=lambda row: (row["key"]["data"], list(METHODS).index(row["key"]["method"]), row["key"]["schedule"]),
    ):
        key = row["key"]
        title = key["method"].upper() + ", graph start" * ("start" in key)
        gap = row["acc"] - PUBLISHED[key["data"]][key["method"]][0]
        ours = [f"{row['start']:.3f}", f"{row['acc']:.3f} / {row['nmi']:.3f}"]
        yield [
            key["data"],
            title,
            f"{key['schedule']:.0%}",
            f"{key['max_steps']:,}",
            *ours,
            _published(key["data"], key["method"]),
            f"{gap:+.3f}",
        ]


def _time(results: Results) -> Iterable[list[str]]:
    row = results.one("race", data="usps")
    yield ["Data", "ClustPy's DEC", *_NAMES]
    cells = (f"{row[method]:.0f} s, **{row['clustpy'] / row[method]:.1f}×**" for method in METHODS)
    yield ["usps", f"{row['clustpy']:.0f} s, ACC {row['clustpy acc']:.3f}", *cells]


def _scaling(results: Results) -> Iterable[list[str]]:
    yield ["Method", "7,000 images", "70,000 images", "Growth", "Peak memory"]
    for method in dict.fromkeys(row["key"]["method"] for row in results.rows if row["suite"] == "scaling"):
        small, large = (results.one("scaling", method=method, size=size) for size in (7000, 70_000))
        times = [f"{row['seconds']:.0f} s" for row in (small, large)]
        yield [method.upper(), *times, f"{large['seconds'] / small['seconds']:.2f}×", f"{large['peak_mb']:,} MB"]


def _interfaces(results: Results) -> Iterable[list[str]]:
    names = ("Python", "Command line", "Page")
    yield ["Feature", *names]
    pairs = [[results.one("interfaces", interface=name, n=n) for n in SIZES] for name in names]
    for feature in FEATURES:
        times = (" → ".join(f"{row[feature]:.1f}" for row in pair if feature in row) for pair in pairs)
        yield [feature, *times]


def _page(results: Results) -> Iterable[list[str]]:
    first, large = results.one("dashboard"), results.one("large map")
    paused, finished = (results.one("inspect", run=moment) for moment in ("paused", "finished"))
    costs = [
        row["watched"] / row["unwatched"] for row in (results.one("watching", method=method) for method in METHODS)
    ]

    def seconds(row: Result, *names: str) -> str:
        return ", ".join(f"{row[name]:.{2 if row[name] < 1 else 1}f} s" for name in names)

    lines = {
        "From the command to the page, its first map (PCA), and UMAP": seconds(
            first, "page drawn", "map drawn", "umap drawn"
        ),
        "From Play to the end of the opening run; the same fit in Python": seconds(first, "story", "python"),
        "Draws of the map a second meanwhile": f"{first['draws a second']:.0f}",
        "What watching costs a run, without the browser": f"{min(costs):.2f} to {max(costs):.2f} times its time",
        "From a move of α to the new Q and P, while paused": seconds(first, "alpha"),
        "Slowest turn to another page: the first time, and later": seconds(first, "first switch", "later switch"),
        "Inspect on 70,000 images, straight after Pause: open, and all drawn": seconds(paused, "open", "all drawn"),
        "The same, as the run finishes": seconds(finished, "open", "all drawn"),
        "There, a pin: shown, and spread to similar samples": seconds(finished, "pin shown", "pin spread"),
        **{
            f"100,000 points, {name}: draws a second, and the longest gap": f"{large[f'{name} draws a second']:.0f}, "
            + seconds(large, f"{name} longest gap")
            for name in ("pan", "lasso")
        },
        "Loading 3,000 and 30,000 images of about 128×128": ", ".join(
            seconds(results.one("loading", kind="images", n=n), "seconds") for n in (3000, 30_000)
        ),
        "Loading a CSV of 100,000 and 1,000,000 rows × 50": ", ".join(
            seconds(results.one("loading", kind="csv", n=n), "seconds") for n in (100_000, 1_000_000)
        ),
    }
    yield from map(list, [("What", "Measured"), *lines.items()])


def _classroom(results: Results) -> Iterable[list[str]]:
    yield ["They play", "One alone", "First to finish", "Last", "Controls, 95th percentile", "Memory"]
    for runs, title in (("equal", "one lesson"), ("different", "one run, each with another α")):
        row = results.one("classroom", runs=runs)
        times = (f"{row[name]:.0f} s" for name in ("alone", "first", "last"))
        yield [title, *times, f"{row['p95']:.2f} s", f"{row['peak_mb'] / 1000:.1f} GB"]
