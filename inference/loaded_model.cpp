#include "inference/loaded_model.h"

#include <map>
#include <mutex>
#include <thread>

#include "base/os/resources.h"
#include "data/encode/embedding_file.h"
#include "inference/context.h"
#include "metrics/column_shares.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

constexpr size_t kRowsInAPart = 2048;
constexpr size_t kMostIdle = 256;
// With fewer rows, a column's shares say little. More than the most add nothing.
constexpr size_t kFewestCounted = 1000;
constexpr double kMostCounted = 50'000;

Error in_row(size_t row, const CellError& error) {
  return bad_input("row {} (from 0): {}", row, error.what());
}

}  // namespace

// A predictor that is taken from the idle ones, or else made, and is then put back.
class LoadedModel::Loan {
 public:
  explicit Loan(const LoadedModel& model) : idle_(model.idle_) {
    for (auto slot = idle_.begin(); slot != idle_.end() && !predictor_; ++slot) {
      if (slot->load() != nullptr) predictor_.reset(slot->exchange(nullptr));
    }
    if (!predictor_) predictor_ = std::make_unique<Predictor>(model.tables_, model.options_);
  }
  Loan(const Loan&) = delete;
  ~Loan() {
    predictor_->count_with(nullptr);
    Predictor* returned = predictor_.release();
    for (std::atomic<Predictor*>& slot : idle_) {
      Predictor* none = nullptr;
      if (slot.compare_exchange_strong(none, returned)) return;
    }
    predictor_.reset(returned);
  }

  Predictor& predictor() { return *predictor_; }

 private:
  std::vector<std::atomic<Predictor*>>& idle_;
  std::unique_ptr<Predictor> predictor_;
};

LoadedModel::LoadedModel(const Path& folder, int threads, const std::string& precision)
    : tables_(std::make_shared<const Checkpoint>(folder, read_manifest(folder))),
      encoder_(signature()),
      options_{.compute = read_settings<ComputeSettings>({{"compute.precision", {precision}}}),
               .short_batches = true},
      threads_(threads == 0 ? usable_cpus() : threads),
      idle_(kMostIdle) {
  if (threads < 0) throw bad_input("threads is {}; it must be 0 or more", threads);
  tables_.verify();
  Loan(*this).predictor().warm_up();
}

LoadedModel::~LoadedModel() {
  for (const std::atomic<Predictor*>& slot : idle_) delete slot.load();
}

EncodedRows LoadedModel::encode(const Frame& frame, const pb::Layout& layout, size_t first,
                                size_t end, const char* name) const {
  RowEncoder::Encoding encoding(encoder_, layout);
  try {
    frame.read(first, end, columns_read(layout), [&](Cells cells) { encoding.add(cells); });
  } catch (const CellError& error) {
    if (name != nullptr) throw bad_input("{}: {}", name, error.what());
    throw in_row(first + encoding.count(), error);
  }
  return encoding.finish();
}

// Does the work up to `count` in parts of `each`, and returns the counts of the columns. Of several
// errors it throws that of the earliest part.
CountsByColumn LoadedModel::share_out(size_t count, size_t each, double counted_share, Work work,
                                      const std::function<void()>& check) const {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::map<size_t, std::exception_ptr> errors;
  CountsByColumn counts;
  const auto take_parts = [&](bool on_callers_thread) {
    size_t first = 0;
    try {
      Loan loan(*this);
      std::optional<ColumnCounter> counter;
      if (counted_share > 0)
        loan.predictor().count_with(&counter.emplace(signature(), counted_share));
      while ((first = next.fetch_add(each)) < count) {
        work(loan.predictor(), first, std::min(first + each, count));
        if (on_callers_thread && check) check();
      }
      const std::lock_guard lock(mutex);
      if (counter) add_to(counts, counter->counts());
    } catch (...) {
      next = count;
      const std::lock_guard lock(mutex);
      errors[first] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> helpers(std::clamp<size_t>(count / each, 1, threads_) - 1);
    for (std::jthread& helper : helpers) helper = std::jthread(take_parts, false);
    take_parts(true);
  }
  if (!errors.empty()) std::rethrow_exception(errors.begin()->second);
  return counts;
}

std::vector<std::string> LoadedModel::predict(const Frame& frame, std::span<float> predictions,
                                              const Frame* context,
                                              const std::function<void()>& check) const {
  const pb::Layout layout = encoder_.layout_of(frame, context);
  std::optional<Context> shared;
  Rows context_row;
  if (context != nullptr) {
    const pb::Layout own = encoder_.layout_of(*context, &frame);
    shared.emplace(signature(), features_in(own), features_in(layout));
    context_row = encode(*context, own, 0, 1, "the context").rows;
  }
  const size_t rows = frame.rows();
  // One user's candidates are no sample of the log.
  const double counted_share =
      rows < kFewestCounted || shared ? 0 : kMostCounted / static_cast<double>(rows);
  CountsByColumn counts;
  if (signature().has_sequence()) {
    // Any row may be another's history, so they are all encoded and sorted together.
    const EncodedRows encoded = encode(frame, layout, 0, rows);
    const size_t windows = encoded.rows.windows();
    const auto score = [&](Predictor& predictor, size_t first, size_t end) {
      predictor.predict(encoded, first, end, predictions);
    };
    const size_t each = 1 + 4 * kRowsInAPart * windows / (rows + 1);
    counts = share_out(windows, each, counted_share, score, check);
    encoded.copy_to_repeats(predictions);
  } else {
    const auto score = [&](Predictor& predictor, size_t first, size_t end) {
      EncodedRows encoded = encode(frame, layout, first, end);
      if (shared) {
        shared->apply(context_row, 0, encoded.rows);
        encoded.shared = shared->shared();
      }
      predictor.predict(encoded, 0, end - first,
                        predictions.subspan(first * signature().tasks_size()));
    };
    counts = share_out(rows, kRowsInAPart, counted_share, score, check);
  }
  std::vector<std::string> changes;
  for (const ColumnShares& column : column_shares(counts, manifest().training_columns())) {
    if (column.changed()) changes.push_back(describe(column));
  }
  return changes;
}

int LoadedModel::embedding_size(const std::string& column) const {
  return tables_.checkpoint().dim(
      static_cast<int>(feature_with_values(signature(), column).table()));
}

void LoadedModel::embeddings(const Frame& values, std::span<float> numbers) const {
  const auto& [column, shape, durations] = values.columns().at(0);
  if (durations) encoder_.refuse_if_ticks(column);
  if (shape > ColumnShape::kName) throw bad_input("give single values, and not lists of them");
  const pb::Feature& feature = feature_with_values(signature(), column);
  const std::unique_ptr<Encoder> encoder = encoder_of(feature);
  std::vector<Key> keys;
  try {
    values.read(0, values.rows(), {true}, [&](Cells cells) {
      keys.push_back(key_of_value(cells[0], *encoder, feature, {}, 0));
    });
  } catch (const CellError& error) {
    throw in_row(keys.size(), error);
  }
  const size_t size = embedding_size(column);
  std::ranges::fill(numbers, std::numeric_limits<float>::quiet_NaN());
  MappedTables(tables_).find(static_cast<int>(feature.table()), keys.data(), keys.size(),
                             [&](size_t i, const float* row) {
                               if (row != nullptr) std::copy_n(row, size, &numbers[i * size]);
                             });
}

}  // namespace clickmill
