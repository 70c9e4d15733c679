"""The command line's arguments. What the commands do is in `commands`, which is slow to import."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from declab.errors import InputError
from declab.spec.settings import DEFAULTS, SPECS, as_text

_DATA = (
    "a built-in name (mnist-test, mnist, usps, fashion-mnist, digits), a table, an array file, or images in a "
    "folder or ZIP"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # a Windows pipe has no α
    try:
        arguments = _parser().parse_args(argv)
        if arguments.command is None:
            from declab.nn.cores import requested_device
            from declab.serving.launch import launch

            requested_device()
            launch(arguments.host, arguments.port, arguments.base_path, arguments.proxy)
            return 0
        from declab import commands

        status: int = getattr(commands, arguments.command)(arguments)
        return status
    except InputError as error:
        print(f"declab: {error.worded_for('command line')}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("declab: interrupted.", file=sys.stderr)
        return 130


def _parser() -> _Parser:
    parser = _Parser(
        prog="declab", description="Watch, steer and judge deep clustering. With no command, opens the dashboard."
    )
    parser.add_argument("--port", type=int, help="the dashboard's port (default: the first free one from 8501)")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    parser.add_argument("--base-path", metavar="PATH", help="serve the dashboard under this path, such as /declab")
    parser.add_argument(
        "--proxy", metavar="NAME", help="the host name of a proxy in front of it; visitors can then name no paths"
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    fit = commands.add_parser("fit", help="cluster a data set and save the run")
    _add_training(fit, "RUN", "the folder to save the run in")
    fit.add_argument("--pins", type=Path, metavar="FILE.csv", help="samples whose group you know: columns id and group")
    fit.add_argument("--overwrite", action="store_true", help="replace a run that is already there")

    predict = commands.add_parser("predict", help="assign new samples to a saved run's clusters")
    _add_run(predict)
    predict.add_argument("data", metavar="DATA", help=_DATA)
    _add_output_file(predict, "FILE.csv")
    _add_reading(predict)

    sweep = commands.add_parser("sweep", help="fit every combination of some settings and seeds")
    _add_training(sweep, "DIR", "the folder for results.csv and the runs; an interrupted sweep resumes in it")
    sweep.add_argument(
        "--vary", action="extend", nargs="+", default=[], metavar="NAME=A,B", help="a setting and its values"
    )
    sweep.add_argument("--seeds", type=int, default=1, help="how many seeds, counting up from --seed (default: 1)")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="send the runs to this Dask scheduler")

    replay = commands.add_parser("replay", help="write a saved run as one HTML file that plays offline")
    _add_run(replay)
    _add_output_file(replay, "FILE.html")

    suggest = commands.add_parser("suggest", help="list the samples most worth pinning, for fit --pins")
    _add_run(suggest)
    suggest.add_argument("-n", type=int, default=50, help="how many; five for each cluster do well (default: 50)")
    _add_output_file(suggest, "FILE.csv")

    export = commands.add_parser("export", help="write each sample's code z and its place on the map")
    _add_run(export)
    _add_output_file(export, "FILE.csv")

    course = commands.add_parser("course", help="write the lessons as a web site that needs no server")
    course.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write it in")
    course.add_argument("--overwrite", action="store_true", help="replace its files if they are there")

    judge = commands.add_parser("judge", help="say whether a saved run's clusters are real, or anyone's")
    judge.add_argument("data", metavar="RUN|DATA", help="a saved run or, with --clusters, any data")
    judge.add_argument("--clusters", metavar="COLUMN", help="judge the clusters in this column")
    _add_loading(judge)

    scan = commands.add_parser("scan", help="weigh the evidence for each number of clusters")
    scan.add_argument("data", metavar="RUN|DATA", help=f"a saved run, {_DATA}")
    scan.add_argument("-k", type=int, nargs=2, default=(2, 15), metavar=("LOW", "HIGH"), help="(default: 2 15)")
    _add_loading(scan)
    return parser


def _add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", type=Path, help="a saved run's folder or ZIP")


def _add_output_file(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar=name, help="the file to write")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")


def _add_reading(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    data = parser.add_argument_group("data", "What is not given is worked out from the file.")
    data.add_argument("--separator", metavar="CHAR", help="between a text file's cells: a character, tab or space")
    data.add_argument("--decimal", choices=".,", metavar=".|,", help="the decimal mark")
    data.add_argument("--header", type=_row, metavar="ROW", help="the row of the columns' names, from 1; 0 for none")
    data.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook, or the array in a file of several")
    data.add_argument("--transpose", action="store_true", help="the samples are the columns")
    return data


def _row(text: str) -> int:
    return 0 if text.lower() == "none" else int(text)


def _add_training(parser: argparse.ArgumentParser, out: str, out_help: str) -> None:
    parser.add_argument("data", metavar="DATA", help=_DATA)
    parser.add_argument("--out", required=True, type=Path, metavar=out, help=out_help)
    parser.add_argument(
        "--device",
        default="auto",
        help="cpu, cuda, cuda:N or mps (default: DECLAB_DEVICE, else a working CUDA GPU, else the CPU)",
    )
    _add_loading(parser)
    settings = parser.add_argument_group("settings")
    for name, spec in SPECS.items():
        flags = ["-k"] * (name == "n_clusters") + [f"--{name.replace('_', '-')}"]
        text = f"{spec.help} (default: {as_text(DEFAULTS[name])})"
        if spec.kind is bool:
            settings.add_argument(*flags, dest=name, action=argparse.BooleanOptionalAction, help=text)
        else:
            settings.add_argument(*flags, dest=name, metavar="|".join(spec.choices) or "N", help=text)


def _add_loading(parser: argparse.ArgumentParser) -> None:
    data = _add_reading(parser)
    data.add_argument(
        "--label-column", metavar="NAME", help="true labels, for scores only; 'folder' for images' folders"
    )
    data.add_argument(
        "--role", action="append", default=[], metavar="COLUMN=ROLE", help="feature, id, label, metadata or text"
    )
    data.add_argument("--metadata", metavar="FILE", help="a table to join to the samples, by file name, id or line")
    data.add_argument(
        "--image-size", type=int, metavar="N", help="the longer side that the network sees (default: up to 32)"
    )
    data.add_argument(
        "--features", default="auto", metavar="auto|raw|photo|text|counts|embedding", help="what the network is given"
    )
    data.add_argument("--backbone", metavar="NAME_OR_FOLDER", help="another pretrained model, for photo or text")
    data.add_argument("--classes", default="", metavar="A,B", help="keep only these classes")
    data.add_argument("--size", type=int, metavar="N", help="keep a fixed random N samples")
