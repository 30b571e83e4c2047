"""One measurement beside what it is compared with, and the plot of many."""

from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt


@dataclass
class Figure:
    name: str
    ours: float
    theirs: float
    target: float  # The least ratio.
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs

    @property
    def met(self) -> bool:
        return self.ratio >= self.target

    def cells(self) -> list[str]:
        ours, theirs = (f"{x:,.0f}" if x >= 100 else f"{x:.2f}" for x in (self.ours, self.theirs))
        verdict = [f"{self.target:.2f}", "yes" if self.met else "NO"] if self.target else ["", ""]
        return [self.name, ours, f"{theirs} {self.note}".strip(), f"{self.ratio:.2f}", *verdict]


def plot(sections: dict[str, list[Figure]], path: Path) -> None:
    """A bar for each ratio, and a mark for its target."""
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 9})
    heights = [len(figures) + 1 for figures in sections.values()]
    size = (7.5, 0.2 * sum(heights) + 0.5 * len(heights))
    page = plt.figure(figsize=size, layout="constrained")
    panels = page.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for panel, (title, figures) in zip(panels, sections.items(), strict=True):
        colours = ["#3b7dd8" if figure.met else "#d8703b" for figure in figures]
        bars = panel.barh([f.name for f in figures], [f.ratio for f in figures], color=colours)
        panel.bar_label(bars, fmt="%.2f", padding=3)
        for row, figure in enumerate(figures):
            if figure.target:
                panel.plot([figure.target] * 2, [row - 0.4, row + 0.4], color="black")
        panel.set_title(title, loc="left")
        panel.set_ylim(len(figures) - 0.4, -0.6)
        panel.spines[["top", "right"]].set_visible(False)
    path.parent.mkdir(parents=True, exist_ok=True)
    page.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
