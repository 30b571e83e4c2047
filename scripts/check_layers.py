"""Fail if a folder includes a header from a folder that it may not use."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

# Each folder may also use whatever these may.
MAY_USE = {
    "base": [],
    "proto": ["base"],
    "net": ["proto"],
    "data": ["proto"],
    "metrics": ["proto"],
    "store": ["proto"],
    "compute": ["base"],
    "models": ["compute", "proto"],
    "ps": ["store", "net"],
    "inference": ["data", "metrics", "models", "store"],
    "worker": ["inference", "ps"],
    "scheduler": ["inference", "net"],
    "launch": ["report", "scheduler", "worker"],
    "serve": ["inference"],
    "export": ["data", "store", "models"],
    "report": ["data", "metrics", "store"],
    "capi": ["inference"],
    "python": ["inference"],
    "apps": ["launch", "serve", "export"],
}
DEVICES = ("compute/cpu/", "compute/cuda/", "compute/reference/")


def reachable(folder: str) -> set[str]:
    return {folder}.union(*map(reachable, MAY_USE[folder]))


def faults(folder: str) -> list[str]:
    allowed = tuple(f"{name}/" for name in reachable(folder))
    return [
        f"{path.relative_to(ROOT)} may not include {header}"
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in (".h", ".cpp", ".cu", ".cuh")
        for header in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
        if not header.startswith(allowed) or (folder != "compute" and header.startswith(DEVICES))
    ]


if __name__ == "__main__":
    sys.exit("\n".join(fault for folder in MAY_USE for fault in faults(folder)) or None)
