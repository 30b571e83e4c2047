"""What users get: the packages, the help, and the README's commands."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from support import BUILD, DEADLINE, ROOT, attempt, clickmill, run


@pytest.fixture
def home():
    """A folder outside the checkout, which anyone may write in."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


def expect_to_train(program, home):
    nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
    options = {"cwd": home, "env": {"PATH": "/usr/bin:/bin"}, **nobody}
    assert run(program, "--version", **options) == clickmill("--version")
    run(program, "synth", "log.tsv", "--rows", 3000, **options)
    run(program, "train", "--model", "deepfm", "--data", "log.tsv", "--out", "model", **options)
    rows = pd.read_csv(home / "log.tsv", sep="\t", header=None, dtype=str).rename(columns=str)
    rows.to_parquet(home / "log.parquet")
    assert "Parquet" in run(program, "inspect", "log.parquet", "--label", 0, **options)
    run(program, "export", "model", "--out", "export", **options)
    assert len(run(program, "predict", "model", "--data", "log.tsv", **options).split()) == 3000


def expect_to_score_in_c(prefix, home):
    """With the example, built as its users would."""
    run("cmake", "-S", ROOT / "examples" / "c", "-B", home / "c", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", home / "c")
    first = (home / "log.tsv").read_text().splitlines()[0].split("\t")[1:]
    names = [*(f"I{i}" for i in range(1, 14)), *(f"C{i}" for i in range(1, 27))]
    cells = [f"{name}={cell}" for name, cell in zip(names, first, strict=True) if cell]
    expected = clickmill("predict", home / "model", "--data", home / "log.tsv").split()[0]
    label, score = run(home / "c" / "score", home / "model", *cells).split()
    assert (label, float(score)) == ("label", pytest.approx(float(expected), abs=1e-6))
    assert 'I1 is "x"' in attempt(home / "c" / "score", home / "model", "I1=x").stderr


def pack(kind, home):
    run("cpack", "-G", kind, "-B", home, "--config", BUILD / "CPackConfig.cmake")


def test_cmake_install(home):
    run("cmake", "--install", BUILD, "--prefix", home / "usr")
    expect_to_train(home / "usr" / "bin" / "clickmill", home)
    expect_to_score_in_c(home / "usr", home)


def test_the_tarball_runs_anywhere_on_its_own_libraries(home):
    pack("TGZ", home)
    run("tar", "-xf", *home.glob("*.tar.gz"), "-C", home)
    (folder,) = (path for path in home.glob("clickmill-*") if path.is_dir())
    program = folder.rename(home / "some where") / "bin" / "clickmill"
    outside = re.findall(r"(\S+)\.so\S* => (?!.*some where)", run("ldd", program.resolve()))
    assert {name[3:] for name in outside} <= {
        "c",
        "m",
        "dl",
        "rt",
        "pthread",
        "resolv",
        "gcc_s",
        "stdc++",
    }
    expect_to_train(program, home)
    expect_to_score_in_c(program.parents[1], home)


@pytest.mark.skipif(BUILD.name == "conda" or not shutil.which("dpkg-shlibdeps"), reason="no dpkg")
def test_the_deb_declares_what_it_needs(home):
    pack("DEB", home)
    (package,) = home.glob("clickmill_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libzmq", "libdnnl", "libopenmpi", "libonnx"))
    assert "cublas" not in depends
    run("dpkg-deb", "--extract", package, home / "root")
    expect_to_train(home / "root" / "usr" / "bin" / "clickmill", home)


def test_each_command_has_an_example_of_its_own():
    commands = re.findall(r"^  ([a-z]+)  ", clickmill("--help"), re.MULTILINE)
    assert {"demo", "serve", "worker"} <= set(commands)
    for command in commands:
        assert re.search(rf"Examples?:\s+clickmill {command}\b", clickmill(command, "--help"))


def test_the_commands_of_the_readme(home):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    # The scripts are what runs this test.
    lines = [line for block in blocks for line in block.splitlines() if "scripts/" not in line]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    mpi = ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM")
    environment = {**os.environ, **dict.fromkeys(mpi, "1"), "PATH": f"{BUILD}:{os.environ['PATH']}"}
    options = {"cwd": home, "env": environment}

    server, printed = None, ""
    try:
        for line in (line.replace("8080", str(port)) for line in lines):
            if command := re.match(r"(clickmill serve .*)&", line):
                server = subprocess.Popen(command[1].split(), **options)
            else:
                printed += run("bash", "-c", line, **options)
    finally:
        if server:
            server.terminate()
            server.wait(DEADLINE)
    assert '{"predictions":[0.' in printed
    assert "AUC" in printed
