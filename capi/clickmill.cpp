#include "capi/clickmill.h"

#include "base/error.h"
#include "data/frames/arrow_frame.h"
#include "inference/loaded_model.h"
#include "proto/signature_facts.h"

using namespace clickmill;

struct ClickmillModel {
  ClickmillModel(const char* folder, int threads)
      : loaded(folder, threads, "auto"), labels(label_names(loaded.signature())) {
    for (const std::string& column : loaded.columns()) {
      typed_lists.push_back(
          std::ranges::any_of(loaded.signature().features(), [&](const auto& feature) {
            return feature.name() == column && is_list(feature) && feature.list_separator().empty();
          }));
    }
  }

  void predict(const Frame& frame, float* predictions) const {
    loaded.predict(frame, {predictions, frame.rows() * labels.size()});
  }

  LoadedModel loaded;
  std::vector<std::string> labels;
  std::vector<bool> typed_lists;  // For each column.
};

namespace {

thread_local std::string last_error;

// No exception may reach a caller in C.
int status_of(absl::FunctionRef<void()> call) {
  try {
    call();
    return 0;
  } catch (const std::exception& error) {
    last_error = error.what();
    return exit_code_of(error);
  }
}

const char* name_at(const std::vector<std::string>& names, size_t index) {
  return index < names.size() ? names[index].c_str() : nullptr;
}

}  // namespace

ClickmillModel* clickmill_open(const char* folder, int threads) {
  ClickmillModel* model = nullptr;
  status_of([&] { model = new ClickmillModel(folder, threads); });
  return model;
}

void clickmill_close(ClickmillModel* model) { delete model; }

size_t clickmill_column_count(const ClickmillModel* model) {
  return model->loaded.columns().size();
}

const char* clickmill_column(const ClickmillModel* model, size_t index) {
  return name_at(model->loaded.columns(), index);
}

size_t clickmill_label_count(const ClickmillModel* model) { return model->labels.size(); }

const char* clickmill_label(const ClickmillModel* model, size_t index) {
  return name_at(model->labels, index);
}

int clickmill_predict(const ClickmillModel* model, const char* const* cells, size_t rows,
                      float* predictions) {
  return status_of([&] {
    const size_t columns = model->typed_lists.size();
    std::vector<Cell> typed(rows * columns);
    std::forward_list<std::vector<Cell>> lists;
    for (size_t i = 0; i < typed.size(); ++i) {
      const std::string_view text = trimmed(cells[i] != nullptr ? cells[i] : "");
      typed[i] = model->typed_lists[i % columns] ? split_items(text, lists.emplace_front()) : text;
    }
    model->predict(CellFrame(model->loaded.columns(), rows, std::move(typed)), predictions);
  });
}

int clickmill_predict_arrow(const ClickmillModel* model, ArrowArrayStream* stream, size_t rows,
                            float* predictions) {
  return status_of([&] {
    const ArrowFrame frame(*stream);
    if (frame.rows() != rows)
      throw bad_input("the stream has {}, and not {}", count_of(frame.rows(), "row"), rows);
    model->predict(frame, predictions);
  });
}

const char* clickmill_error() { return last_error.c_str(); }
