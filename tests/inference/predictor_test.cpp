#include "inference/predictor.h"

#include <cfenv>
#include <future>
#include <limits>

#include <omp.h>

#include "data/dataset/chunk_planner.h"
#include "data/dataset/data_file.h"
#include "metrics/metrics.h"
#include "store/manifest.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

class InProcess : public Job {
 protected:
  InProcess() { train({"--model", "deepfm", "--data", log, "--set", "compute.precision=fp32"}); }

  std::vector<double> predict_in_process() const {
    const auto saved = std::make_shared<const Checkpoint>(model, read_manifest(model));
    const pb::ModelSignature& signature = saved->manifest().signature();
    Rows rows;
    const std::vector<DataFile> files = open_data_files({log}, {}, signature);
    RowParser(signature).parse(*ChunkPlanner(bind_columns(files, signature, false, ""), {}).next(),
                               rows);

    Predictor predictor(
        MappedTable(saved),
        {.compute = {.precision = ComputeSettings::Precision::kFp32}, .threads = 2});
    Batcher& batch = predictor.open_batch();
    for (size_t row = 0; row < rows.size(); ++row) batch.add(rows, row);
    std::vector<double> predictions;
    for (const float logit : predictor.score_batch().first(rows.size()))
      predictions.push_back(probability_of(logit));
    return predictions;
  }

  Path log = write("log.csv", shop_log(0, 300));
};

TEST_F(InProcess, APredictorScoresAsTheCommandDoes) {
  EXPECT_THAT(predict_in_process(),
              testing::Pointwise(testing::DoubleNear(1e-6),
                                 numbers_in(predict(log, {"--set", "compute.precision=fp32"}))));
}

TEST_F(InProcess, APredictorLeavesItsThreadsSettingsAlone) {
  std::async(std::launch::async, [&] {
    std::fesetenv(FE_DFL_ENV);  // An earlier test may have trained in this process.
    omp_set_num_threads(7);
    omp_set_dynamic(1);
    predict_in_process();
    EXPECT_EQ(omp_get_max_threads(), 7);
    EXPECT_TRUE(omp_get_dynamic());
    const volatile float smallest = std::numeric_limits<float>::min();
    EXPECT_GT(smallest / 2, 0);
  }).get();
}

}  // namespace
}  // namespace clickmill
