"""Runs checks that compare a measurement with a target, and prints a table for each."""

import argparse
import operator
import sys
from collections.abc import Callable, Iterator, Sequence

from common import print_heading, print_row

Check = tuple[str, float, str, float]  # What, its value, and how that must compare with what.
COMPARISONS = {"<=": operator.le, ">=": operator.ge, "": lambda *_: True}


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def run_checks(description: str, checks: Sequence[Callable[[], Iterator[Check]]]) -> None:
    """Exits with 1 if a target is missed."""
    by_name = {check.__name__: check for check in checks}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    results = []
    for name in parser.parse_args().only:
        print(f"\n{by_name[name].__doc__}\n")
        print_heading("", "measured", "target", "met")
        for what, value, comparison, bound in by_name[name]():
            results.append(COMPARISONS[comparison](value, bound))
            verdict = f"{comparison} {number(bound)}", "yes" if results[-1] else "NO"
            print_row(what, number(value), *(verdict if comparison else ("", "")))
    sys.exit(not all(results))
