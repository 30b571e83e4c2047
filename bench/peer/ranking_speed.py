"""As speed.py, for DIN and MMoE, on a log from bench/timings/ranking.py.

Every history has the same length, so the peer pays for no padding.

    python ranking_speed.py LOG.csv --model din [--eager]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from ranking_models import Din, Mmoe
from speed import Trainer, has_bf16, rows_per_second

LABELS, DIM, BATCH = 4, 16, 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--model", choices=["din", "mmoe"], required=True)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--eager", action="store_true")
    args = parser.parse_args()

    log = pd.read_csv(args.log, nrows=50 * BATCH, dtype=str)
    labels = torch.tensor(log.iloc[:, :LABELS].to_numpy(np.float32))
    cells = [log[name].str.split("|", expand=True).to_numpy() for name in log.columns[LABELS:]]
    values = np.hstack(cells if args.model == "din" else cells[:-2])
    ids = torch.tensor(pd.factorize(values.ravel())[0].reshape(values.shape))
    fields, inputs = len(cells) - 2, [labels]
    if args.model == "din":
        inputs = [labels[:, 0], torch.ones(cells[-1].shape), torch.rand(len(ids), 2, 4)]
    tower = (Din if args.model == "din" else Mmoe)(fields, DIM).start(0.25)
    table = 0.01 * torch.randn(int(ids.max()) + 1, DIM + 1)
    trainer = Trainer(tower, table, has_bf16(table), not args.eager)
    print(rows_per_second(trainer, [ids, *inputs], BATCH, args.seconds))


if __name__ == "__main__":
    main()
