"""Check clickmill on a GPU, and time it against PyTorch. It exits with 1 if a check fails.

With --device cpu it rehearses: the tests run on the GPU's stand-in, and the rest on the CPU.
"""

import argparse
import json
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from common import GPU_MODELS, PROGRAM, cpu_name, cpus, print_heading, print_row, sample

from gpu.benchmark import Benchmark
from gpu.runner import Failed, Runner

TESTS = PROGRAM.with_name("clickmill_tests")
AUC_TOLERANCE = 0.002
WORKERS_AUC_TOLERANCE = 0.005  # On a log this short, runs with several workers vary by 0.002.

Check = Callable[[], str]


def open_device(runner: Runner, device: str) -> None:
    log = runner.work / "small.tsv"
    runner.clickmill("synth", log, "--rows", 1000)
    job = ["--model", "deepfm", "--data", log, "--device", device]
    try:
        runner.train(*job)
    except Failed as error:
        if not runner.nvcc or "compute.device" not in str(error):
            raise
        print(f"{error}\nBuilding the module with this host's nvcc.", flush=True)
        runner.rebuild_module()
        runner.train(*job)


def start_tests(runner: Runner, patterns: Sequence[str], tool: Sequence[str] = ()) -> Check:
    """They run beside the other checks, and may not take the benchmark's time."""
    flags = ["--gtest_brief=1", "--gtest_filter=" + ":".join(patterns)]
    child = runner.start([*runner.ours, "CLICKMILL_NEEDS_GPU=1", *tool, TESTS, *flags])

    def verdict() -> str:
        passed = re.search(r"PASSED +\] ([1-9]\d*) test", child.output(runner.quiet_from))
        if not passed:
            raise Failed("no test ran")
        return f"{passed[1]} tests passed"

    return verdict


def start_sanitizer(runner: Runner, device: str, tool: str, patterns: Sequence[str]) -> Check:
    beside_nvcc = Path(runner.nvcc or "nvcc").with_name("compute-sanitizer")
    program = shutil.which("compute-sanitizer") or shutil.which(beside_nvcc)
    if device != "cuda" or not program:
        return lambda: "not run: it needs a GPU and compute-sanitizer"
    # cuBLAS may make calls that it expects to fail. Ours are all checked.
    flags = [f"--tool={tool}", "--error-exitcode=1", "--report-api-errors=no"]
    return start_tests(runner, patterns, [program, *flags])


def train_on_criteo(runner: Runner, data: Path, device: str, models: Sequence[str]) -> str:
    train, valid = sample(data, "criteo")
    threads = max(1, len(cpus()) // 2)  # The peers are compiling.
    apart = []
    print_heading("model", "AUC on cpu", f"on {device}", "that model, scored on cpu")
    for model in models:
        job = ["--model", model, "--data", train, "--test", valid, "--workers", 1]
        aucs = [
            runner.train(*job, "--threads", threads, "--device", each)["test"]["auc"]
            for each in ("cpu", device)
        ]
        scores = runner.clickmill("eval", runner.model, "--data", valid, "--json")
        aucs.append(json.loads(scores)["auc"])
        print_row(f"`{model}`", *(f"{auc:.4f}" for auc in aucs))
        if max(aucs) - min(aucs) > AUC_TOLERANCE:
            apart.append(model)
    if apart:
        raise Failed(f"AUCs differ by over {AUC_TOLERANCE} for {', '.join(apart)}")
    return "passed"


def train_on_several_workers(runner: Runner, log: Path, device: str, models: Sequence[str]) -> str:
    """A worker for each GPU, and at least four. FIDE's tower is the dearest to merge."""
    test = runner.work / "test.tsv"
    runner.clickmill("synth", test, "--rows", 200_000, "--seed", 2)
    gpus = runner.run(["nvidia-smi", "-L"]).count("GPU ") if device == "cuda" else 0
    workers = max(4, gpus)
    apart = []
    print_heading("model", "AUC on 1 worker", f"on {workers}", "steps between merges")
    for model in [each for each in models if each in ("deepfm", "fide")]:
        job = ["--model", model, "--data", log, "--test", test, "--device", device]
        alone, together = (runner.train(*job, "--workers", n)["test"]["auc"] for n in (1, workers))
        text = "".join(each.read_text() for each in runner.model.glob("logs/worker-*.log"))
        counts = re.findall(r"merged the tower (\d+) times in (\d+) steps", text)
        merges, steps = (sum(int(pair[i]) for pair in counts) for i in (0, 1))
        print_row(f"`{model}`", f"{alone:.4f}", f"{together:.4f}", f"{steps / merges:.0f}")
        if alone - together > WORKERS_AUC_TOLERANCE:
            apart.append(model)
    if apart:
        raise Failed(f"AUC falls by over {WORKERS_AUC_TOLERANCE} for {', '.join(apart)}")
    return "passed"


def run_checks(runner: Runner, args: argparse.Namespace) -> bool:
    open_device(runner, args.device)
    log = runner.work / "log.tsv"
    runner.clickmill("synth", log, "--rows", args.rows)
    benchmark = Benchmark(runner, log, args.device, args.models)
    target = "Gpu" if args.device == "cuda" else "StandIn"
    sampled = ["*/CudaOp.*/Gpu*", "*/CudaGather.*/Gpu*", "*/CudaSteps.*/Gpu"]
    sampled += [f"*/CudaTower.*/Gpu_{model}" for model in args.models]
    reductions = ["*/CudaOp.*/Gpu_Sum*", "*/CudaOp.*/Gpu_Max*"]  # Only these share memory.
    checks: dict[str, Check] = {
        "ops and models": start_tests(runner, [f"*/Cuda*/{target}*"]),
        "Criteo": lambda: train_on_criteo(runner, args.data, args.device, args.models),
        "memcheck": start_sanitizer(runner, args.device, "memcheck", sampled),
        "racecheck": start_sanitizer(runner, args.device, "racecheck", reductions),
        "speed": benchmark.run,
        "several workers": lambda: train_on_several_workers(runner, log, args.device, args.models),
    }
    passed = True
    for name, check in checks.items():
        try:
            verdict = check()
        except Failed as error:
            passed, verdict = False, f"FAILED\n{error}"
        print(f"[{time.monotonic() - runner.started:3.0f} s] {name}: {verdict}\n", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(prog="check", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds criteo/")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--models", nargs="+", choices=GPU_MODELS, default=list(GPU_MODELS))
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the benchmark's log")
    parser.add_argument("--seconds", type=float, default=470, help="what is unfinished then fails")
    args = parser.parse_args()
    print(f"{cpu_name()}, {len(cpus())} CPUs, --device {args.device}\n")
    with tempfile.TemporaryDirectory() as work:
        runner = Runner(Path(work), args.seconds)
        try:
            if shutil.which("nvidia-smi"):
                print(runner.run(["nvidia-smi", "-L"]), flush=True)
            sys.exit(0 if run_checks(runner, args) else 1)
        except Failed as error:
            sys.exit(f"FAILED: {error}")
        finally:
            runner.stop()


if __name__ == "__main__":
    main()
