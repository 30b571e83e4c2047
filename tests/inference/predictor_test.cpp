#include "inference/predictor.h"

#include <cfenv>
#include <future>
#include <limits>

#include <omp.h>

#include "store/manifest.h"
#include "tests/cluster/job.h"

namespace clickmill {
namespace {

class InProcess : public Job {
 protected:
  InProcess() { train({"--model", "deepfm", "--data", log, "--set", "compute.precision=fp32"}); }

  std::vector<double> predict_in_process() const {
    const auto saved = std::make_shared<const Checkpoint>(model, read_manifest(model));
    Predictor predictor(
        MappedTables(saved),
        {.compute = {.precision = ComputeSettings::Precision::kFp32}, .threads = 2});
    const std::string text = read_file(log);
    std::vector<std::optional<int>> columns;
    std::vector<std::vector<Cell>> rows;
    for (RecordReader reader(text, {','}); reader.next();) {
      const std::span<const std::string_view> cells = reader.cells();
      if (columns.empty()) {
        for (const std::string_view name : cells) columns.push_back(predictor.encoder().find(name));
        continue;
      }
      rows.emplace_back(predictor.encoder().columns().size());
      for (size_t i = 0; i < cells.size(); ++i) {
        const std::optional<double> number = parse_number(cells[i]);
        if (columns[i]) rows.back()[*columns[i]] = number ? Cell::of_real(*number) : cells[i];
      }
    }
    const std::vector<float> predictions = predictor.predict(rows);
    return {predictions.begin(), predictions.end()};
  }

  Path log = write("log.csv", shop_log(0, 1300));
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
