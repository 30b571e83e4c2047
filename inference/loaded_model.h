#pragma once

#include <atomic>
#include <functional>

#include "inference/predictor.h"

namespace clickmill {

// A saved model that scores frames in its caller's process, for the Python package and the C
// library. Any number of threads may call it at once. It holds no lock and leaves no thread running
// between calls, so it also works in the child of a fork.
class LoadedModel {
 public:
  // A long frame is shared among `threads`; 0 is one for each CPU. `precision` is a value of
  // compute.precision. Throws unless all of the model can be read.
  LoadedModel(const Path& folder, int threads, const std::string& precision);
  LoadedModel(const LoadedModel&) = delete;
  ~LoadedModel();

  const pb::Manifest& manifest() const { return tables_.checkpoint().manifest(); }
  const pb::ModelSignature& signature() const { return manifest().signature(); }
  const RowEncoder& encoder() const { return encoder_; }
  const std::vector<std::string>& columns() const { return encoder_.columns(); }

  // Writes a prediction for each row, and within that for each label. Returns a line for each
  // column that is plainly not as it was in training. `check` is called now and then on the
  // caller's thread, and may throw to end the work. A `context` has one row.
  std::vector<std::string> predict(const Frame& frame, std::span<float> predictions,
                                   const Frame* context = nullptr,
                                   const std::function<void()>& check = {}) const;

  int embedding_size(const std::string& column) const;
  // Writes the embedding of each value of a frame that has only that column. A value with no row in
  // the table gets NaNs.
  void embeddings(const Frame& values, std::span<float> numbers) const;

 private:
  class Loan;
  using Work = absl::FunctionRef<void(Predictor&, size_t first, size_t end)>;

  // An error has the frame's `name` if there is one, and otherwise the row's number.
  EncodedRows encode(const Frame& frame, const pb::Layout& layout, size_t first, size_t end,
                     const char* name = nullptr) const;
  CountsByColumn share_out(size_t count, size_t each, double counted_share, Work work,
                           const std::function<void()>& check) const;

  MappedTables tables_;
  RowEncoder encoder_;
  Predictor::Options options_;  // Each predictor has one thread.
  int threads_;
  mutable std::vector<std::atomic<Predictor*>> idle_;  // It owns those that are not null.
};

}  // namespace clickmill
