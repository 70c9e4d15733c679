"""docs/benchmarks.md, from the results and the text in template.md."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, median
from string import Template
from typing import Any

from benchmarks.accuracy import SEEDS, UNEQUAL
from benchmarks.datasets import DRAWS, OTHER_IMAGES, TABLES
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
    parts = (
        _fast,
        _real,
        _backbone,
        _other,
        _unequal,
        _target,
        _ablation,
        _paper,
        _time,
        _scaling,
        _watching,
        _interfaces,
        _product,
    )
    tables = {part.__name__[1:]: _table(list(part(results))) for part in parts}
    template = Template(Path(__file__).with_name("template.md").read_text("utf-8"))
    PAGE.write_text(template.substitute(tables, machine="; ".join(sorted({row["machine"] for row in rows}))), "utf-8")


def _table(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


def _mid(rows: list[Result], name: str) -> str:
    return f"{median(row[name] for row in rows):.4f}"


def _published(data: str, method: str) -> str:
    return "{:.3f} / {:.3f}".format(*PUBLISHED[data][method]) if method in PUBLISHED[data] else "none"


def _fast(results: Results) -> Iterable[list[str]]:
    yield [
        "Data",
        "Method",
        "Seeds",
        "ACC",
        "Lowest to highest",
        "NMI",
        "Start",
        "Runs below their start",
        "Published ACC / NMI",
    ]
    for data in SEEDS:
        for method in METHODS:
            rows = results.all("fast", data=data, method=method)
            accs, below = [row["acc"] for row in rows], sum(row["acc"] < row["start"] for row in rows)
            ours = [
                f"**{_mid(rows, 'acc')}**",
                f"{min(accs):.4f} to {max(accs):.4f}",
                _mid(rows, "nmi"),
                _mid(rows, "start"),
            ]
            yield [data, method.upper(), str(len(rows)), *ours, str(below), _published(data, method)]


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


def _other(results: Results) -> Iterable[list[str]]:
    yield ["Data", "k-means", *_NAMES]
    for suite, names in (("other", OTHER_IMAGES), ("tables", TABLES)):
        for data in names:
            rows = [results.one(suite, data=data, method=method) for method in METHODS]
            title = f"{'Table' if suite == 'tables' else 'Images'}: {data}"
            yield [title, f"{rows[0]['kmeans']:.3f}", *(f"{row['start']:.3f} → {row['acc']:.3f}" for row in rows)]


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


def _target(results: Results) -> Iterable[list[str]]:
    yield ["Data", "Sharpened", "Balanced", "Sharpened, true prior", "Balanced, true prior"]
    for data in ("mnist-test", "usps", *UNEQUAL):
        key = {"data": data, "method": "depict"}
        rows = [
            results.one("other" if data in UNEQUAL else "fast", **key),
            results.one("target", **key, target="balanced"),
        ]
        if data in UNEQUAL:
            rows += [results.one("target", **key, target=target, prior="true") for target in ("sharpened", "balanced")]
        yield [data, *(f"{row['acc']:.3f}" for row in rows), *[""] * (4 - len(rows))]


def _ablation(results: Results) -> Iterable[list[str]]:
    yield ["Run", "Autoencoder + k-means", "Start", "End", "Lowest to highest end"]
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
        "DCEC on fashion-mnist": results.all("fast", data="fashion-mnist", method="dcec"),
        "The same, no anchor": results.all("anchor", data="fashion-mnist", method="dcec", anchor=False),
    }
    for title, rows in variants.items():
        accs = [row["acc"] for row in rows]
        yield [
            title,
            *(_mid(rows, name) for name in ("autoencoder", "start", "acc")),
            f"{min(accs):.4f} to {max(accs):.4f}",
        ]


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


def _watching(results: Results) -> Iterable[list[str]]:
    yield ["Method", "Unwatched", "Watched", "Cost", "Maps a second", "Slowest branch"]
    for method in METHODS:
        row = results.one("watching", method=method)
        times = [f"{row[name]:.1f} s" for name in ("unwatched", "watched")]
        rest = [f"{row['frames_per_second']:.1f}", f"{row['slowest branch']:.1f} s"]
        yield [method.upper(), *times, f"{row['watched'] / row['unwatched']:.2f}×", *rest]


def _interfaces(results: Results) -> Iterable[list[str]]:
    names = ("Python", "Command line", "Page")
    yield ["Feature", *names]
    pairs = [[results.one("interfaces", interface=name, n=n) for n in SIZES] for name in names]
    for feature in FEATURES:
        times = (" → ".join(f"{row[feature]:.1f}" for row in pair if feature in row) for pair in pairs)
        yield [feature, *times]


def _product(results: Results) -> Iterable[list[str]]:
    names = ("map", "dashboard", "inspect", "lessons", "commands", "classroom", "resets")
    frames, page, inspect, lessons, commands, room, resets = (results.one(name) for name in names)
    images, tables = (
        [results.one("loading", kind=kind, n=n * scale)["seconds"] for scale in (1, 10)]
        for kind, n in (("images", 3000), ("csv", 100_000))
    )
    views = [inspect[name] for name in ("Clusters", "Samples", "Cross-table", "Name and export")]
    yield ["What", "Measured"]
    yield from map(
        list,
        {
            "From the command to the page, its clusters, its UMAP": (
                f"{page['page drawn']:.1f} s, {page['clusters drawn']:.1f} s, {page['umap drawn']:.1f} s"
            ),
            "From Play to moving points": f"{page['play to movement']:.1f} s",
            "Blank maps in 20 screenshots while playing": str(page["blank of 20"]),
            "Slowest page switch: first visit, later": f"{page['first switch']:.1f} s, {page['later switch']:.1f} s",
            "A map of 3,000 points, against a fresh UMAP": f"{frames['frame']:.3f} s against {frames['fresh']:.2f} s "
            f"(1/{frames['fresh'] / frames['frame']:.0f})",
            "Its trustworthiness, against a fresh UMAP's": f"{frames['trust']:.4f} against {frames['fresh trust']:.4f}",
            "Median move in 30 steps, in a run's last quarter": f"{frames['late move']:.3f} of the map's RMS radius",
            "Inspect on 70,000 samples: opening it, slowest view": f"{inspect['opening']:.1f} s, {max(views):.1f} s",
            "Slowest lesson: first picture, finish": (
                f"{lessons['slowest first picture']:.1f} s, {lessons['slowest finish']:.1f} s"
            ),
            "Loading 3,000 and 30,000 images of about 128×128": f"{images[0]:.1f} s, {images[1]:.1f} s",
            "Loading a CSV of 100,000 and 1,000,000 rows × 50": f"{tables[0]:.1f} s, {tables[1]:.1f} s",
            "Loading 300 rows × 20,000 as Parquet and as CSV": ", ".join(
                f"{row['seconds']:.1f} s (pandas alone: {row['pandas']:.1f} s)"
                for row in (results.one("loading", kind=f"wide {kind}") for kind in ("parquet", "csv"))
            ),
            "`declab --help`": f"{commands['help']:.2f} s",
            "`declab predict`, 10,000 and 70,000 images": (
                f"{commands['predict 10,000']:.1f} s, {commands['predict 70,000']:.1f} s"
            ),
            "`declab replay` of a run on mnist-test": f"{commands['replay']:.0f} s, {commands['replay_mb']:.1f} MB",
            "A sweep of five α on digits, against five fits": (
                f"{commands['sweep']:.0f} s against {commands['five fits']:.0f} s"
            ),
            f"30 visitors, 10 playing: 95th percentile of {room['controls']} controls": f"{room['p95']:.2f} s",
            "The same: slowest first page, all arriving at once": f"{room['slowest opening']:.1f} s",
            "The same: peak memory of server and workers, exceptions": f"{room['peak_mb']:,} MB, {room['exceptions']}",
            "The same: fewest and most steps that a player got": f"{room['fewest steps']:,}, {room['most steps']:,}",
            "The same: idle after the last tab closed, processes left after Ctrl-C": (
                f"{room['idle after']:.0f} s, {room['processes left']}"
            ),
            "Memory after 25, 50 and 100 runs and resets": ", ".join(
                f"{resets[f'mb after {count}']:,} MB" for count in (25, 50, 100)
            ),
        }.items(),
    )
