"""Run the audit and print its table. The exit status is 1 if any verdict is not as expected."""

import argparse
import sys

from threadpoolctl import threadpool_limits

from pacnb.audit import PARTS, run, tabulate
from pacnb.audit.finding import aligned


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m pacnb.audit", description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"default: {' '.join(PARTS)}")
    parser.add_argument("--draws", type=int, default=10_000, help="samples for each bound")
    parser.add_argument("--fits", type=int, default=200, help="samples for each estimator")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    try:
        with threadpool_limits(1):  # the matrices are too small for threads to help
            findings = run(**vars(options))
    except ValueError as error:
        parser.error(str(error))
    header, rows = tabulate(findings)
    print(aligned([header, *sorted(rows, key=lambda row: bool(row[2]))]))
    surprises = sum(not finding.as_expected for finding in findings)
    undecided = sum(finding.verdict == "undecided" for finding in findings)
    print(f"\n{len(findings)} findings: {surprises} unexpected, {undecided} undecided.")
    return int(surprises > 0)


if __name__ == "__main__":
    # The encoding of a console or a file may lack δ.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(main())
