"""Run clang-tidy on every translation unit of a build, less generated and fetched code.

The units are the unity build's, so that each library's headers are read once for a folder and not
once for a file. A second argument keeps only the units with that word in their path.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def tidy(build: Path, unit: str) -> bool:
    options = ["--quiet", f"--config-file={ROOT}/.clang-tidy", f"-p={build}"]
    options += ["--extra-arg=-Wno-unknown-warning-option"]
    options += [f"--extra-arg=-include{ROOT}/scripts/source_location.h"]
    run = subprocess.run(["clang-tidy", *options, unit], capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout, run.stderr, flush=True)
    return run.returncode == 0


def main() -> None:
    build = Path(sys.argv[1])
    files = [entry["file"] for entry in json.loads((build / "compile_commands.json").read_text())]
    # The kernels are one source, compiled for each instruction set.
    skipped = ("/wheels/", "/messages.dir/", ".pb.cc", "/kernels_avx2.dir/", "/kernels_avx512.dir/")
    files = [file for file in files if not file.endswith(".cu")]  # clang 14 cannot parse CUDA 13.
    units = sorted({file for file in files if not any(part in file for part in skipped)})
    if len(sys.argv) > 2:
        units = [unit for unit in units if sys.argv[2] in os.path.relpath(unit, build)]
    units.sort(key=lambda unit: "/tests/" not in unit)  # The slowest first.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda unit: tidy(build, unit), units))
    print(f"clang-tidy: {sum(passed)} of {len(units)} units are clean")
    sys.exit(0 if units and all(passed) else 1)


if __name__ == "__main__":
    main()
