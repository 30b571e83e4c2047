#pragma once

#include <optional>

#include "base/settings/settings.h"

namespace clickmill {

struct TableSettings {
  static constexpr int kMostIdleJobs = 366;

  enum class Bits { k32, k16 };
  enum class Optimizer { kAdagrad, kAdam, kSgd, kFtrl };

  Optimizer optimizer = Optimizer::kAdagrad;
  std::optional<double> rate;
  std::optional<double> linear_rate;
  double l1 = 0;
  double l2 = 0;
  std::optional<double> weight_decay;
  double start_deviation = 0.01;
  double damping = 0.25;
  int min_count = 2;
  double key_dropout = 1;
  std::optional<uint64_t> memory;
  Bits bits = Bits::k32;
  double decay = 1;
  int expire_after = 0;
  std::map<std::string, std::string> pretrained;

  void declare(Settings& settings) {
    settings.add_choice("table.optimizer", optimizer, {"adagrad", "adam", "sgd", "ftrl"},
                        "How rows are updated, from gradients that are summed over a batch.");
    settings.add("table.rate", rate, {1e-30, 1e30},
                 "The learning rate of a row's embedding: [from 0.02 to "
                 "0.3](models.md#how-they-are-trained), or 0.002 for Adam and 0.0002 for SGD.");
    settings.add(
        "table.linear_rate", linear_rate, {1e-30, 1e30},
        "The learning rate of a row's linear weight: from 0.05 to 0.3, or 0.005 for Adam and "
        "0.0005 for SGD.");
    settings.add("table.l1", l1, {0, 1e30},
                 "FTRL's L1 penalty on linear weights, which makes many of them 0.");
    settings.add("table.l2", l2, {0, 1e30},
                 "The L2 penalty on a row, each time that a batch has it. FTRL applies it once.");
    settings.add(
        "table.weight_decay", weight_decay, {0, 1},
        "The share that every row loses before each epoch but the first: 0.5, or 0 for `lr`. FTRL "
        "has none.");
    settings.add("table.start_deviation", start_deviation, {0, 10},
                 "The standard deviation of a new row's embedding.");
    settings
        .add("table.pretrained", pretrained,
             "Columns whose embeddings start from a file, each with that file; see `clickmill "
             "embeddings`.")
        .mark(kNotInherited | kMayChangeOnResume);
    settings.add("table.brake", damping, {0, 1000},
                 "Staleness damping: how hard to shorten a stale gradient's step, for each number "
                 "in a row of the "
                 "log. 0 turns it off.");
    settings.add("table.min_count", min_count, {1, 32},
                 "How often a value must occur to get a row of its own. Until then it shares its "
                 "field's out-of-vocabulary row.");
    settings.add("table.key_dropout", key_dropout, {0, 1e6},
                 "In training, a value whose row has had n updates takes the out-of-vocabulary row "
                 "with chance "
                 "x / (x + n + 1). It is off if `table.min_count` is 1.");
    settings
        .add_size("table.memory", memory,
                  "What each server's table may take: an equal part of 60% of its host's or "
                  "cgroup's memory. Beyond it the least useful rows are evicted.")
        .mark(kMayChangeOnResume);
    settings.add_choice(
        "table.precision", bits, {"fp32", "fp16"},
        "How servers hold the embeddings. 16 bits are rounded at random, and reach up to 256.");
    settings.add("table.decay", decay, {0, 1},
                 "With `--init-from`, the share of each Adagrad sum that is kept, so that old rows "
                 "can learn again.");
    settings.add("table.expire_after", expire_after, {0, kMostIdleJobs},
                 "With `--init-from`, drop the rows that the last this many jobs did not train; 0 "
                 "for none.");
  }
};

// With these, every key has a row from the first, which starts at 0, and a push is subtracted from
// it as it is.
inline TableSettings counting_settings() {
  return {.optimizer = TableSettings::Optimizer::kSgd,
          .rate = 1,
          .linear_rate = 1,
          .start_deviation = 0,
          .damping = 0,
          .min_count = 0};
}

}  // namespace clickmill
