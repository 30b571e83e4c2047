"""Installs a wheel or a git URL in a new environment outside the checkout, and uses it there.

    python tests/wheel/check.py WHEEL [PACKAGE...]

Each further package, such as torch or lightgbm, is imported before clickmill and after it.
"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

USE = """
import re, subprocess, numpy, pandas, clickmill

def command(*words):
    return subprocess.run(["clickmill", *words], check=True, stdout=subprocess.PIPE).stdout

ids = numpy.random.default_rng(1).integers(9, size=(3000, 3))
frame = pandas.DataFrame({"a": ids[:, 0], "b": ids[:, 1], "label": ids[:, 0] > ids[:, 2]})
frame.to_parquet("log.parquet")
job = ["--data=log.parquet", "--model=deepfm", "--epochs=3"]
command("train", *job, "--out=model", "--overwrite")
expected = numpy.array(command("predict", "model", "--data=log.parquet").split(), float)
assert expected.std() > 0.1
for rows in (frame, "log.parquet"):
    model = clickmill.train(rows, model="deepfm", epochs=3, verbose=False)
    assert abs(model.predict(frame) - expected).max() < 1e-6
"""
# Nothing but the C and C++ runtimes may come from the host.
ALONE = """
import pathlib, re, subprocess, clickmill
home = pathlib.Path(clickmill.__file__).parent
assert (home / "py.typed").exists() and (home / "licences" / "arrow").exists()
for file in (home / "clickmill", home / "libclickmill_parquet.so", *home.glob("_native*.so")):
    found = subprocess.check_output(["/usr/bin/ldd", file], text=True)
    outside = set(re.findall(rf"lib(\\S+)\\.so\\S* => (?!{home})", found))
    assert outside <= {"c", "m", "dl", "rt", "pthread", "resolv", "gcc_s", "stdc++"}, outside
"""
STEPS = {
    "clickmill": "import clickmill; clickmill.load('model').predict([{'a': 1, 'b': 2}] * 5000)",
    "pyarrow": "import pyarrow.parquet; pyarrow.parquet.read_table('log.parquet')",
    "torch": "import torch; assert (torch.ones(500, 500) @ torch.ones(500, 500)).min() == 500",
    "lightgbm": "import lightgbm as l, numpy as n; x = n.eye(99); "
    "l.train({'verbose': -1}, l.Dataset(x, x[0]), 2)",
}


def main():
    source, *others = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        programs = Path(folder, "environment", "bin")
        subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
        install = [programs / "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*install, "--no-compile", source, "pandas", *others], check=True)
        orders = itertools.permutations(["clickmill", "pyarrow", *others])
        for script in (USE, ALONE, *("\n".join(map(STEPS.get, order * 2)) for order in orders)):
            # The path has no compiler and no mpirun.
            python = [programs / "python", "-W", "ignore", "-c", script]
            subprocess.run(python, check=True, cwd=folder, env={"PATH": str(programs)})
    print(f"{source} works")


if __name__ == "__main__":
    main()
