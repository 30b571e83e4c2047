#include "inference/row_encoder.h"

#include <algorithm>

#include "proto/signature_facts.h"

namespace clickmill {

RowEncoder::RowEncoder(const pb::ModelSignature& signature)
    : signature_(signature), parser_(signature) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name, bool list = false) {
    if (name.empty() || std::ranges::count(names, name) > 0) return;
    names.push_back(name);
    file_.shapes.push_back(list ? ColumnShape::kList : ColumnShape::kSingle);
  };
  for (const pb::Feature& feature : signature.features()) add(feature.name(), takes_lists(feature));
  if (signature.has_sequence()) {
    for (const std::string& name : signature.sequence().key()) add(name);
    for (const std::string& name :
         {signature.sequence().time(), signature.unique(), label_name(signature)})
      add(name);
  }
  file_.layout.set_columns(names.size());
  file_.set_columns(std::move(names));
  layout_ = bind_columns({file_}, signature, false)[0];
}

pb::Layout RowEncoder::layout_of(const Frame& frame, const Frame* elsewhere) const {
  DataFile file;
  std::vector<std::string> names;
  for (const Frame* each : {&frame, elsewhere}) {
    if (each == nullptr) continue;
    for (const auto& [name, shape, durations] : each->columns()) {
      names.emplace_back(trimmed(name));
      if (durations) refuse_if_ticks(names.back());
      file.shapes.push_back(shape);
    }
  }
  refuse_too_many_columns(names.size());
  file.set_columns(std::move(names));
  pb::Layout layout = bind_columns({file}, signature_, false)[0];
  layout.set_columns(frame.columns().size());
  for (int& column : *layout.mutable_feature_columns()) {
    if (column >= std::ssize(frame.columns())) column = -1;
  }
  return layout;
}

void RowEncoder::refuse_if_ticks(std::string_view column) const {
  if (!signature_.durations_as_ticks() || !find(column)) return;
  throw bad_input(
      "{} holds durations, and this model is from 0.5.0 or before, which read them as counts of an "
      "unrecorded unit; give whole numbers of the training file's unit, or train it again",
      printable(column));
}

CellError RowEncoder::given_in_some_rows(const std::string& column) {
  return {0, fmt::format("only some rows have {}; give it in all or in none", printable(column))};
}

RowEncoder::Encoding::Encoding(const RowEncoder& encoder, const pb::Layout& layout)
    : encoder_(encoder), layout_(layout), records_(encoder.parser_) {}

void RowEncoder::Encoding::add(Cells cells) {
  encoder_.signature_.has_sequence() ? add_to_sequence(cells)
                                     : encoder_.parser_.parse_row(layout_, cells, result_.rows);
  ++result_.count;
}

void RowEncoder::Encoding::add_to_sequence(Cells cells) {
  // Without times, the rows are in order as they come.
  const bool timed = layout_.has_time_column() && !cells[layout_.time_column()].empty();
  if (count() == 0) of_records_ = layout_;
  if (count() == 0 && !timed) of_records_.clear_time_column();
  if (timed != of_records_.has_time_column())
    throw given_in_some_rows(encoder_.signature_.sequence().time());
  const std::string_view record = records_.make(of_records_, cells, count(), RowUse::kSelected);
  const std::optional<uint64_t> name = unique_id_of(of_records_, cells);
  const size_t first = name ? firsts_.try_emplace(*name, count()).first->second : count();
  if (first == count()) {
    sorted_.emplace_back(record);
  } else {
    result_.repeats.emplace_back(first, count());
  }
}

EncodedRows RowEncoder::Encoding::finish() {
  std::ranges::sort(sorted_);
  WindowCutter cutter(encoder_.signature_, [&](std::string_view window, uint32_t /*rows*/) {
    encoder_.parser_.unpack(window, result_.rows);
  });
  for (const std::string& record : sorted_) cutter.add(record);
  cutter.end_window();
  return std::move(result_);
}

}  // namespace clickmill
