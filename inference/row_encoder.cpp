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

CellError RowEncoder::given_in_some_rows(uint32_t column) const {
  return {column, fmt::format("only some rows have {}; give it in all or in none",
                              printable(columns()[column]))};
}

RowEncoder::Encoding::Encoding(const RowEncoder& encoder)
    : encoder_(encoder), records_(encoder.parser_) {}

void RowEncoder::Encoding::add(Cells cells) {
  encoder_.signature_.has_sequence()
      ? add_to_sequence(cells)
      : encoder_.parser_.parse_row(encoder_.layout_, cells, result_.rows);
  ++result_.count;
}

void RowEncoder::Encoding::add_to_sequence(Cells cells) {
  const pb::Layout& whole = encoder_.layout_;
  // Without times, the rows are in order as they come.
  const bool timed = whole.has_time_column() && !cells[whole.time_column()].empty();
  if (count() == 0) layout_ = whole;
  if (count() == 0 && !timed) layout_.clear_time_column();
  if (timed != layout_.has_time_column()) throw encoder_.given_in_some_rows(whole.time_column());
  const std::string_view record = records_.make(layout_, cells, count(), RowUse::kSelected);
  const std::optional<uint64_t> name = unique_id_of(layout_, cells);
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
