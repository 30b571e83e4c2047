"""Scores, and whether one model's lead over another is more than chance."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata


@dataclass
class Result:
    labels: np.ndarray
    predictions: list[np.ndarray]  # One for each seed.

    def parts(self, metric: str) -> list[np.ndarray]:
        """Groups of [seed, row] terms. A seed's score is the mean of any one group."""
        clicked = self.labels == 1
        chances = np.array(self.predictions)
        if metric == "logloss":
            return [-np.log(np.where(clicked, chances, 1 - chances).clip(1e-15))]
        # DeLong's: the share of the other class that each row is on the right side of.
        ranks = rankdata(chances, axis=1)
        clicks, others = (
            ranks[:, own] - rankdata(chances[:, own], axis=1) for own in (clicked, ~clicked)
        )
        return [clicks / (~clicked).sum(), 1 - others / clicked.sum()]

    def scores(self, metric: str) -> np.ndarray:
        return self.parts(metric)[0].mean(1)


def lead(better: Result, worse: Result, metric: str) -> tuple[float, float]:
    """The lead, and twice its standard error from the test rows and the seeds together."""
    ours, theirs = better.scores(metric), worse.scores(metric)
    variance = ours.var(ddof=1) / len(ours) + theirs.var(ddof=1) / len(theirs)
    for a, b in zip(better.parts(metric), worse.parts(metric), strict=True):
        gaps = a.mean(0) - b.mean(0)
        variance += gaps.var(ddof=1) / len(gaps)
    sign = -1 if metric == "logloss" else 1
    return sign * (ours.mean() - theirs.mean()), 2 * variance**0.5


def verdict(gap: float, error: float, margin: float) -> str:
    if gap - error > 0:
        return "holds" if gap + error >= margin else "ahead, by less"
    return "does not hold" if gap + error < margin else "cannot tell"
