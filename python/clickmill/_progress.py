"""Shows a training job's messages, and in a notebook a bar."""

import html
import json
import sys
from pathlib import Path
from typing import Any

from clickmill._command import whole_lines


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def print_lines(lines: list[str]) -> None:
    for line in lines:
        print(line, file=sys.stderr, flush=True)


class NotebookProgress:
    """One output of the cell, which it keeps up to date from the job's metrics.jsonl."""

    def __init__(self, out: Path) -> None:
        from IPython.display import display

        self._metrics = out / "logs" / "metrics.jsonl"
        self._read = self._metrics.stat().st_size if self._metrics.exists() else 0
        self._lines: list[str] = []
        self._bar = "<progress></progress> reading the data"
        self._shown = self._page()
        self._output = display({"text/html": self._shown}, raw=True, display_id=True)

    def __call__(self, lines: list[str]) -> None:
        self._lines += lines
        for event in self._new_events():
            if event["event"] == "progress":
                text = f"{event['pass']}: {event['rows_per_second']:,.0f} rows/s"
                self._bar = (
                    f'<progress value="{event["share"]:.3f}"></progress> {html.escape(text)}'
                )
        self._show()

    def finish(self) -> None:
        self._bar = ""
        self._show()

    def _new_events(self) -> list[dict[str, Any]]:
        if not self._metrics.exists():
            return []
        with self._metrics.open("rb") as file:
            file.seek(self._read if self._read <= self._metrics.stat().st_size else 0)
            lines = whole_lines(file)
            self._read = file.tell()
        return [json.loads(line) for line in lines]

    def _page(self) -> str:
        messages = html.escape("\n".join(self._lines))
        return f"<pre>{messages}</pre>{self._bar}"

    def _show(self) -> None:
        if (page := self._page()) != self._shown:
            self._shown = page
            self._output.update({"text/html": page}, raw=True)
