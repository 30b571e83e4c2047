"""Training rows per second against the PyTorch peer, in one run on the same cores.

clickmill is timed end to end from the text file, with its server on those cores too. The peer is
timed on ids that are already encoded, in the faster of its compiled and eager modes. It exits with
1 unless clickmill is ahead for every model.
"""

import argparse
import json
import os
import sys

from common import PEER, cpu_name, print_heading, print_row, run, synthetic_log, train

# Enough for ten seconds or more where the log's million rows allow it.
ROWS = {"lr": 1_000_000, "fm": 1_000_000, "deepfm": 1_000_000, "fide": 40_960}


def compare(model: str) -> float:
    peer_command = [
        sys.executable,
        PEER / "speed.py",
        synthetic_log(1_000_000, 1),
        "--model",
        model,
    ]
    modes = [json.loads(run([*peer_command, *mode])) for mode in ([], ["--eager"])]
    peer = max(mode["rows_per_second"] for mode in modes)
    ceiling = max(mode["ceiling"] or 0 for mode in modes)
    log = synthetic_log(ROWS[model], 1)
    ours = train("--model", model, "--data", log, "--batch", modes[0]["batch"])["rows_per_second"]
    share = f"{ours / ceiling:.0%}" if ceiling else ""
    print_row(f"`{model}`", f"{ours:,.0f}", f"{peer:,}", f"{ours / peer:.2f}", share)
    return ours / peer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=ROWS, default=list(ROWS))
    models = parser.parse_args().models
    print(f"{cpu_name()}, {len(os.sched_getaffinity(0))} CPUs\n")
    print_heading("model", "clickmill", "PyTorch", "ratio", "share of the ceiling")
    ratios = [compare(model) for model in models]
    sys.exit(0 if min(ratios) > 1 else 1)


if __name__ == "__main__":
    main()
