"""python -m benchmarks [SUITE ...]: measures whatever results.jsonl lacks, then rewrites docs/benchmarks.md."""

import argparse
from pathlib import Path

from benchmarks import (
    accuracy,
    classroom,
    dashboard,
    guidance,
    interfaces,
    loading,
    real,
    report,
    results,
    speed,
    watching,
)


def main() -> None:
    modules = (accuracy, real, guidance, speed, loading, watching, dashboard, classroom, interfaces)
    cases = [case for module in modules for case in module.cases()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites", nargs="*", help=f"of {', '.join(dict.fromkeys(case.suite for case in cases))}; default: all"
    )
    parser.add_argument("--results", type=Path, default=results.RESULTS, help="another file, to measure afresh")
    parser.add_argument(
        "--reverse", action="store_true", help="start from the end, to share accuracy suites with a second process"
    )
    parser.add_argument("--real", type=Path, default=Path("real"), help="the folder of the real data sets")
    arguments = parser.parse_args()
    real.FOLDER[0] = arguments.real
    for case in cases[:: -1 if arguments.reverse else 1]:
        if case.suite in (arguments.suites or [case.suite]) and not case.among(results.read(arguments.results)):
            result = case.measure()
            if not case.among(results.read(arguments.results)):
                results.append(arguments.results, case, result)
            print(case.suite, case.key, result, flush=True)
    if arguments.results == results.RESULTS:
        try:
            report.write_page(results.read())
        except LookupError as missing:
            print(f"The docs page is unchanged: {missing}.")


if __name__ == "__main__":
    main()
