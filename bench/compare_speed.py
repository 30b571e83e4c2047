"""Every speed figure, as tables and a plot, each beside its peer in the same run.

It exits with 1 if a target is missed. The whole run takes about 35 minutes on 2 cores.
"""

import argparse
import sys
from pathlib import Path

from common import WORK, cpu_name, cpus, print_heading, print_row
from timings import forms, parts, ranking, serving, shapes, training
from timings.figure import Figure, plot

SECTIONS = {
    "training": training.against_pytorch,
    "ranking": ranking.against_pytorch,
    "histories": ranking.history_lengths,
    "linear": parts.linear,
    "table": parts.table,
    "scoring": training.scoring,
    "start": parts.start,
    "serving": serving.serving,
    "cores": training.cores,
    "models": shapes.models,
    "shapes": shapes.shapes,
    "recommend": shapes.recommend,
    "forms": forms.forms,
    "sizes": forms.sizes,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--plot", type=Path, default=WORK / "speed.svg")
    args = parser.parse_args()
    print(f"{cpu_name()}, {len(cpus())} CPUs")
    sections: dict[str, list[Figure]] = {}
    for name in args.only:
        title = str(SECTIONS[name].__doc__).splitlines()[0].rstrip(".")
        print(f"\n{title}\n")
        print_heading("", "clickmill", "against", "ratio", "target", "met")
        for figure in SECTIONS[name]():
            print_row(*figure.cells())
            sections.setdefault(title, []).append(figure)
    plot(sections, args.plot)
    print(f"\nThe plot is {args.plot}")
    sys.exit(not all(figure.met for figures in sections.values() for figure in figures))


if __name__ == "__main__":
    main()
