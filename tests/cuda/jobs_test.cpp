// The real program with `--device cuda`, and the stand-in as its module.

#include <algorithm>

#include "launch/gpus.h"
#include "launch/world.h"
#include "tests/cluster/job.h"
#include "tests/support/logs.h"

namespace clickmill {
namespace {

class CudaJob : public Job {
 protected:
  CudaJob() {
    std::filesystem::copy_file(CLICKMILL_PROGRAM, program);
    std::filesystem::copy_file(CLICKMILL_STAND_IN, module);
  }

  // `command` names the built program, and the copy runs in its place, with a GPU for each letter.
  Words with_gpus(const std::string& letters, Words command) const {
    std::ranges::replace(command, CLICKMILL_PROGRAM, program.string());
    return Words{"env", "STAND_IN_GPUS=" + letters} + command;
  }
  Finished run_on_gpus(int gpus, const Words& command) const {
    return Process(with_gpus(std::string("01").substr(0, gpus), command) +
                   Words{"--device", "cuda"})
        .wait();
  }
  Finished train_on_gpus(int gpus, const Words& arguments) const {
    return run_on_gpus(gpus, clickmill_command(training(job + arguments)));
  }
  static Words opened_in(const Finished& run) {
    Words lines = lines_of(run.err);
    std::erase_if(lines, [](const std::string& line) { return !line.starts_with("opened"); });
    std::ranges::sort(lines);
    return lines;
  }

  Path program = dir / "clickmill";
  Path module = dir / "libclickmill_cuda.so";
  Path log = write("log.csv", shop_log(0, 12'000));
  Path fresh = write("fresh.csv", shop_log(20'000, 3000));
  Words job =
      Words{"--model", "fide", "--data", log, "--test", fresh, "--batch", "32"} + small_tower;
  Words both_gpus = {"opened stand-in 0", "opened stand-in 1"};
};

TEST_F(CudaJob, TrainsAsWellAsTheCpuAndItsModelScoresAlikeOnBoth) {
  const double on_cpu = train(job + Words{"--out", dir / "on-cpu"})["test"]["auc"];
  EXPECT_GT(on_cpu, 0.6);
  EXPECT_NEAR(train_on_gpus(1, {}).json()["test"]["auc"], on_cpu, 0.002);

  for (const Path& saved : {model, dir / "on-cpu"}) {
    const Words command =
        clickmill_command({"predict", saved, "--data", fresh, "--set", "compute.precision=fp32"});
    EXPECT_THAT(numbers_in(run_on_gpus(2, command).output()),
                testing::Pointwise(testing::DoubleNear(1e-5),
                                   numbers_in(Process(command).wait().output())));
  }
}

TEST_F(CudaJob, OneWorkerIsRepeatableOnAnyNumberOfServers) {
  train_on_gpus(1, {}).output();
  const std::string first = predict(fresh);
  train_on_gpus(1, {"--overwrite", "--servers", "3"}).output();
  EXPECT_TRUE(predict(fresh) == first);
}

TEST_F(CudaJob, EachGpuGetsAWorkerLocallyAndUnderMpirun) {
  const Words arguments = training(job + Words{"--overwrite"});
  for (const Words& command : {clickmill_command(arguments), mpirun_command(3, arguments)}) {
    const Finished run = run_on_gpus(2, command);
    EXPECT_EQ(run.json()["workers"], 2);
    EXPECT_GT(run.json()["test"]["auc"], 0.6);
    EXPECT_EQ(opened_in(run), both_gpus);
  }
}

// As under `srun --gpus-per-task=1`, where each rank's only GPU is its number 0.
TEST_F(CudaJob, RanksThatSeeOneGpuEachUseThemAll) {
  Words command = mpirun_command(2, training(job));
  const Words own_gpu = {"sh", "-c", R"(STAND_IN_GPUS=$OMPI_COMM_WORLD_RANK exec "$@")", "sh"};
  command.insert(std::ranges::find(command, "-np") + 2, own_gpu.begin(), own_gpu.end());
  const Finished run = run_on_gpus(0, command);
  EXPECT_EQ(run.json()["workers"], 2);
  EXPECT_EQ(opened_in(run), both_gpus);
}

TEST_F(CudaJob, WorkersStartedByHandTakeAGpuEach) {
  const auto start = [&](const Words& arguments) {
    return with_gpus("01", clickmill_command(arguments));
  };
  Process server(start({"server", "--join", model}));
  Process first(start({"worker", "--join", model, "--threads", "1"}));
  Process second(start({"worker", "--join", model, "--threads", "1"}));
  Process scheduler(start(Words{"scheduler", "--json", "--out", model, "--workers", "2", "--device",
                                "cuda", "--set", "cluster.interface=lo"} +
                          job));
  EXPECT_GT(scheduler.wait().json()["test"]["auc"], 0.6);
  EXPECT_THAT(opened_in(first.wait()) + opened_in(second.wait()),
              testing::UnorderedElementsAreArray(both_gpus));
}

TEST_F(CudaJob, FurtherWorkersShareTheGpusUnlessTheJobIsMixed) {
  EXPECT_EQ(opened_in(train_on_gpus(2, {"--workers", "3"})), Words{both_gpus[0]} + both_gpus);
  const Finished run =
      train_on_gpus(2, {"--overwrite", "--workers", "3", "--set", "compute.mixed=true"});
  EXPECT_EQ(run.json()["workers"], 3);
  EXPECT_GT(run.json()["test"]["auc"], 0.6);
  EXPECT_EQ(opened_in(run), both_gpus);
}

TEST_F(CudaJob, WithoutAModuleItRefusesAndTheCpuStillWorks) {
  write_file(module, "not a library");
  expect_refusal(train_on_gpus(1, {}), "a part of clickmill does not load");
  std::filesystem::remove(module);
  expect_refusal(train_on_gpus(1, {}), "build with nvcc");
  expect_refusal(train_on_gpus(1, {"--workers", "2", "--set", "compute.mixed=true"}), "nvcc");
  EXPECT_EQ(Process(Words{program} + training(job)).wait().exit_code, 0);
}

TEST_F(CudaJob, TheRealModuleRefusesAHostWithNoGpu) {
  if (!exists(Path(CLICKMILL_PROGRAM).replace_filename(module.filename()))) {
    GTEST_SKIP() << "the build has no CUDA module";
  }
  const Finished run = Process(Words{"env", "CUDA_VISIBLE_DEVICES="} +
                               clickmill_command(training(job + Words{"--device", "cuda"})))
                           .wait();
  expect_refusal(run, "compute.device is cuda, but ");
  EXPECT_THAT(run.err, testing::ContainsRegex("no NVIDIA driver|could not find a GPU"));
}

}  // namespace
}  // namespace clickmill
