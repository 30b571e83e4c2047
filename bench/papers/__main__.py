"""Repeat the papers' experiments, and write the tables into docs/papers.md.

Finished runs are kept in build/bench/papers, so it can be stopped and started again.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import PROGRAM, ROOT, WORK, cpus, made_once, run, settings

from papers.claims import PAPERS, SMALL, VARIANTS, Paper
from papers.classic import CLASSIC
from papers.evidence import Result, lead, verdict
from papers.logs import Log, all_logs

SEEDS = 3
PAGE = ROOT / "docs" / "papers.md"
MARK = "<!-- The rest is written by bench/papers. -->\n"

Results = dict[tuple[str, str], Result]


def clickmill_predictions(log: Log, name: str) -> list[np.ndarray]:
    model, own = VARIANTS.get(name, (name, SMALL))
    study = WORK / "papers" / log.name / name
    files = ["--data", log.train, "--test", log.test, "--label", log.label, "--out", study]
    command = [PROGRAM, "compare", "--models", model, "--seeds", SEEDS, "--threads", 1, "--json"]
    table = json.loads(run([*command, *files, *settings(own + log.settings)]))
    predictions = []
    for each in table["results"][0]["runs"]:
        scores = study / each["run"] / "predictions.txt"
        if not scores.exists():
            run([PROGRAM, "predict", scores.parent, "--data", log.test, "--out", scores])
        predictions.append(np.loadtxt(scores))
    return predictions


def classic_predictions(log: Log, name: str) -> list[np.ndarray]:
    def write(path: Path) -> None:
        train, test = log.frame(log.train)[:500_000], log.frame(log.test).drop(columns=log.label)
        labels = train.pop(log.label).to_numpy(int)
        np.save(path, [CLASSIC[name](train, labels, test, seed) for seed in range(SEEDS)])

    return list(np.load(made_once(WORK / "papers" / f"{log.name}-{name}.npy", write)))


def names_in(paper: Paper) -> list[str]:
    return list(dict.fromkeys(name for c in paper.claims for name in (c.better, c.worse)))


def table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def section(paper: Paper, results: Results) -> str:
    def score(log: str, name: str) -> str:
        scores = results[log, name].scores(paper.metric)
        return f"{scores.mean():.4f} ± {scores.std(ddof=1):.4f}"

    claims = []
    for claim in paper.claims:
        size = f"{claim.margin:+.4f}" if claim.margin else "ahead"
        row = [f"{claim.better} over {claim.worse}", size if claim.claimed else "(no claim)"]
        for log in paper.logs:
            gap, error = lead(results[log, claim.better], results[log, claim.worse], paper.metric)
            said = f": {verdict(gap, error, claim.margin)}" if claim.claimed else ""
            row.append(f"{gap:+.4f} ± {error:.4f}{said}")
        claims.append(row)
    scores = [[name, *(score(log, name) for log in paper.logs)] for name in names_in(paper)]
    return (
        f"\n## {paper.name}\n\n{table([f'lead in {paper.metric}', 'paper', *paper.logs], claims)}"
        f"\n{table([paper.metric, *paper.logs], scores)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real logs, as in CLICKMILL_DATA")
    logs = all_logs(parser.parse_args().data)
    labels = {name: log.frame(log.test)[log.label].to_numpy(int) for name, log in logs.items()}

    def measure(job: tuple[str, str]) -> Result:
        log, name = job
        predict = classic_predictions if name in CLASSIC else clickmill_predictions
        result = Result(labels[log], predict(logs[log], name))
        print(f"{log}: {name}: AUC {result.scores('AUC').mean():.4f}", flush=True)
        return result

    jobs = sorted({(log, name) for p in PAPERS for log in p.logs for name in names_in(p)})
    with ThreadPoolExecutor(len(cpus())) as pool:
        results = dict(zip(jobs, pool.map(measure, jobs), strict=True))
    introduction = PAGE.read_text().split(MARK)[0]
    PAGE.write_text(introduction + MARK + "".join(section(paper, results) for paper in PAPERS))


if __name__ == "__main__":
    main()
