// An object on each line. As in Parquet, the members of an inner object are columns named a.b.

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include "data/text/json_cell.h"
#include "data/text/line_splitter.h"

namespace clickmill {
namespace {

class JsonWalker {
 public:
  // Calls visit(name, value) for each value that is not an object.
  template <class Visit>
  void walk(std::string_view line, const Visit& visit) {
    padded_.reserve(line.size() + simdjson::SIMDJSON_PADDING);
    padded_ = line;
    name_.clear();
    try {
      simdjson::ondemand::document document =
          parser_.iterate(padded_.data(), padded_.size(), padded_.capacity());
      walk_object(document.get_object(), 0, visit);
      if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
        throw CellError(0, "the line goes on after its JSON object; put each on a line of its own");
    } catch (const simdjson::simdjson_error& error) {
      throw CellError(0, fmt::format("the line is not a JSON object: {}", error.what()));
    }
  }

 private:
  template <class Visit>
  void walk_object(simdjson::ondemand::object object, int depth,
                   const Visit& visit) {  // NOLINT(misc-no-recursion)
    constexpr int kDeepest = 16;
    const size_t outer = name_.size();
    for (simdjson::ondemand::field member : object) {
      name_.resize(outer);
      name_ += trimmed(member.unescaped_key().value());
      simdjson::ondemand::value& value = member.value();
      if (depth == kDeepest || !value.raw_json_token().starts_with('{')) {
        visit(name_, value);
        continue;
      }
      name_ += '.';
      walk_object(value.get_object(), depth + 1, visit);
    }
  }

  simdjson::ondemand::parser parser_;
  std::string padded_;
  std::string name_;
};

class JsonSplitter : public LineSplitter {
 public:
  JsonSplitter(const pb::Layout& layout, std::vector<bool> read)
      : refuses_other_names_(layout.refuses_other_names()),
        read_(std::move(read)),
        is_list_(layout.columns()),
        lists_(layout.columns()) {
    for (int column = 0; column < layout.names_size(); ++column) {
      columns_[layout.names(column)] = column;
      columns_.try_emplace(absl::AsciiStrToLower(layout.names(column)), column);
    }
    for (const uint32_t column : layout.list_columns()) is_list_[column] = true;
  }

  Cells split(std::string_view line) override {
    cells_.assign(read_.size(), Cell());
    walker_.walk(line, [&](const std::string& name, simdjson::ondemand::value& value) {
      auto found = columns_.find(name);
      if (found == columns_.end()) found = columns_.find(absl::AsciiStrToLower(name));
      if (found == columns_.end()) return pass_over(name, value);
      const int column = found->second;
      if (!read_[column]) return;
      const bool list = is_list_[column] && value.raw_json_token().starts_with('[');
      const std::optional<Cell> cell = list ? json_list(value, lists_[column]) : json_cell(value);
      if (!cell) {
        throw CellError(column,
                        fmt::format("{} is not {}", printable(name),
                                    list ? "a plain list" : "text, a number, true, false or null"));
      }
      cells_[column] = *cell;
    });
    return Cells(cells_);
  }

 private:
  void pass_over(const std::string& name, simdjson::ondemand::value& value) const {
    if (!refuses_other_names_ || value.raw_json_token().starts_with("null")) return;
    throw CellError(0,
                    fmt::format("the first lines have no {}; put it in data.names to read it, or "
                                "in data.ignore",
                                quoted_text(name)));
  }

  bool refuses_other_names_;
  std::vector<bool> read_;
  std::vector<bool> is_list_;
  absl::flat_hash_map<std::string, int> columns_;
  JsonWalker walker_;
  std::vector<Cell> cells_;
  std::vector<std::vector<Cell>> lists_;
};

}  // namespace

bool is_json_line(std::string_view line) {
  return line.starts_with('{') && trimmed(line.substr(1)).starts_with('"') && line.ends_with('}') &&
         line.find(':') != std::string_view::npos;
}

NamedColumns json_columns(const TextLines& lines) {
  NamedColumns columns;
  absl::flat_hash_map<std::string, size_t> positions;
  JsonWalker walker;
  std::vector<Cell> items;
  const auto see = [&](const std::string& name, simdjson::ondemand::value& value) {
    const auto [found, is_new] =
        positions.try_emplace(absl::AsciiStrToLower(name), positions.size());
    if (is_new) columns.add(name, ColumnShape::kSingle);
    const char first = value.raw_json_token()[0];
    if (first != '[' && first != '{') return;
    const bool list = first == '[' && json_list(value, items);
    ColumnShape& shape = columns.shapes[found->second];
    shape = std::max(shape, list ? ColumnShape::kList : ColumnShape::kUnreadable);
  };
  for (const std::string_view line : lines) {
    try {
      walker.walk(line, see);
    } catch (const CellError&) {
      continue;  // It is reported, with its line, when rows are read.
    }
  }
  return columns;
}

std::unique_ptr<LineSplitter> json_splitter(const pb::Layout& layout, std::vector<bool> read) {
  return std::make_unique<JsonSplitter>(layout, std::move(read));
}

}  // namespace clickmill
