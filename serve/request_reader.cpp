#include "serve/request_reader.h"

#include <algorithm>
#include <map>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <simdjson.h>

#include "data/sequence/sequences.h"

namespace clickmill {
namespace {

namespace json = simdjson::ondemand;

constexpr size_t kMostRows = 100'000;
constexpr size_t kMostCells = 10'000'000;
constexpr size_t kMostNames = 2 * kMostColumns;
constexpr const char* kForm = R"(send {"rows": [{"column": value, ...}, ...]})";

// A number keeps its digits, so that long ids stay distinct. Python writes NaN for a missing one.
std::optional<std::string_view> plain_text(json::value& value) {
  std::string_view token = value.raw_json_token();
  if (token.starts_with('"')) return trimmed(value.get_string().value());
  token = token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
  if (token == "null" || token == "NaN") return "";
  if (token == "true" || token == "false" || parse_number(token)) return token;
  return std::nullopt;
}

// Whether the names differ by a typo: one letter wrong, or two swapped. Short names and numbered
// names do not count, since they are often that close by design.
bool is_slip(std::string_view a, std::string_view b) {
  if (std::max(a.size(), b.size()) < 5) return false;
  const auto same = [](char x, char y) { return absl::ascii_tolower(x) == absl::ascii_tolower(y); };
  for (; !a.empty() && !b.empty() && same(a.front(), b.front()); b.remove_prefix(1))
    a.remove_prefix(1);
  for (; !a.empty() && !b.empty() && same(a.back(), b.back()); b.remove_suffix(1))
    a.remove_suffix(1);
  const bool swapped = a.size() == 2 && b.size() == 2 && same(a[0], b[1]) && same(a[1], b[0]);
  return (swapped || std::max(a.size(), b.size()) == 1) &&
         std::ranges::none_of(a, absl::ascii_isdigit) &&
         std::ranges::none_of(b, absl::ascii_isdigit);
}

}  // namespace

class RequestReader::Reading {
 public:
  explicit Reading(const RequestReader& reader)
      : reader_(reader),
        layout_(reader.layout_),
        cells_(reader.columns().size()),
        given_(cells_.size()),
        texts_(cells_.size()),
        records_(reader.parser_) {}

  void add_row(json::object row) {
    if (result_.count == std::min(kMostRows, kMostCells / cells_.size()))
      throw bad_input("a request to this model may have {}", count_of(result_.count, "row"));
    try {
      read_cells(row);
      reader_.signature_.has_sequence() ? add_record()
                                        : reader_.parser_.parse_row(layout_, cells_, result_.rows);
    } catch (const CellError& error) {
      throw bad_input("rows[{}]: {}", result_.count, error.what());
    }
    ++result_.count;
  }

  size_t rows() const { return result_.count; }

  RequestRows finish() {
    std::ranges::sort(sorted_);
    WindowCutter cutter(reader_.signature_, [&](std::string_view window, uint32_t /*rows*/) {
      reader_.parser_.unpack(window, result_.rows);
    });
    for (const std::string& record : sorted_) cutter.add(record);
    cutter.end_window();
    return std::move(result_);
  }

 private:
  struct Name {
    std::string_view text;
    std::optional<int> column;
    bool of_training_data = false;
    std::optional<int> perhaps;  // The column that it may have been meant for.
  };

  void look_up(Name& name) const {
    const pb::ModelSignature& signature = reader_.signature_;
    name.column = reader_.file_.find(trimmed(name.text));
    name.of_training_data =
        name.column || std::ranges::any_of(signature.columns(), [&](const auto& own) {
          return same_name(own, name.text);
        });
    if (name.of_training_data) return;
    if (is_label_name(name.text)) name.perhaps = reader_.file_.find(signature.label());
    for (int column = 0; column < std::ssize(cells_); ++column) {
      if (is_slip(name.text, reader_.columns()[column])) name.perhaps = column;
    }
  }

  // Rows mostly have their names in the same order.
  const Name& name_at(size_t position, std::string_view text) {
    if (position == order_.size()) order_.push_back(nullptr);
    if (order_[position] != nullptr && order_[position]->text == text) return *order_[position];
    const auto [found, is_new] = names_.try_emplace(text, Name{text});
    if (is_new) {
      if (names_.size() > kMostNames) throw CellError(0, "the request has too many column names");
      look_up(found->second);
    }
    return *(order_[position] = &found->second);
  }

  void read_cells(json::object& row) {
    std::ranges::fill(cells_, std::string_view());
    std::fill(given_.begin(), given_.end(), Given::kNothing);
    strangers_.clear();
    size_t position = 0;
    for (json::field member : row) {
      const Name& name = name_at(position++, member.unescaped_key().value());
      if (name.column) read_cell(*name.column, member.value());
      if (!name.of_training_data) strangers_.push_back(&name);
    }
    if (!strangers_.empty()) refuse_misspelling(strangers_.size() == position);
    for (int f = 0; f < layout_.feature_columns_size(); ++f) {
      const int column = layout_.feature_columns(f);
      if (column >= 0) layout_.set_stored_lists(f, given_[column] == Given::kArray);
    }
  }

  void read_cell(int column, json::value& value) {
    const auto refuse = [&](const char* cause) {
      throw CellError(column, printable(reader_.columns()[column]) + cause);
    };
    if (given_[column] != Given::kNothing) refuse(" is given twice");
    const bool list = reader_.file_.form_of(column) == ParquetFile::Column::Form::kList;
    if (list && value.raw_json_token().starts_with('[')) {
      texts_[column].clear();
      for (json::value item : value.get_array()) {
        const std::optional<std::string_view> text = plain_text(item);
        if (!text) refuse(" has an item that is not text, a number or null");
        texts_[column].append(*text).append(kItemSeparator);
      }
      given_[column] = Given::kArray;
      cells_[column] = texts_[column];
      return;
    }
    const std::optional<std::string_view> text = plain_text(value);
    if (!text) refuse(" is not text, a number, true, false or null");
    given_[column] = Given::kValue;
    cells_[column] = *text;
  }

  // A column that is left out is missing, and a column that the model lacks is ignored. But the two
  // together may be a typo, which would silently spoil the prediction.
  void refuse_misspelling(bool only_strangers) const {
    for (const Name* name : strangers_) {
      if (!name->perhaps || given_[*name->perhaps] != Given::kNothing) continue;
      throw CellError(
          0, fmt::format("the model has no column {}; did you mean {}? If not, give that as null",
                         quoted_text(name->text), printable(reader_.columns()[*name->perhaps])));
    }
    if (!only_strangers) return;
    throw CellError(0, fmt::format("the model has no column {}; GET /model lists them",
                                   quoted_text(strangers_[0]->text)));
  }

  void add_record() {
    const pb::Layout& whole = reader_.layout_;
    // Without times, the rows are in order as they come.
    const bool timed = whole.has_time_column() && !cells_[whole.time_column()].empty();
    if (result_.count == 0 && !timed) layout_.clear_time_column();
    const auto refuse = [&](uint32_t column) {
      throw CellError(column, fmt::format("only some rows have {}; give it in all or in none",
                                          printable(reader_.columns()[column])));
    };
    if (timed != layout_.has_time_column()) refuse(whole.time_column());
    // A row with no key would be cut off from its history.
    for (int i = 0; i < whole.key_columns_size(); ++i) {
      const bool given = given_[whole.key_columns(i)] != Given::kNothing;
      if (result_.count == 0) keys_given_.push_back(given);
      if (given != keys_given_[i]) refuse(whole.key_columns(i));
    }
    const std::string_view record =
        records_.make(layout_, cells_, result_.count, RowUse::kSelected);
    const std::optional<uint64_t> name = unique_name_of(layout_, cells_);
    const size_t first =
        name ? firsts_.try_emplace(*name, result_.count).first->second : result_.count;
    if (first == result_.count) {
      sorted_.emplace_back(record);
    } else {
      result_.repeats.emplace_back(first, result_.count);
    }
  }

  enum class Given : char { kNothing, kValue, kArray };

  const RequestReader& reader_;
  pb::Layout layout_;
  std::map<std::string_view, Name> names_;
  std::vector<const Name*> order_;
  std::vector<bool> keys_given_;  // Which key columns the first row gave.
  // The state of the row that is being read.
  std::vector<std::string_view> cells_;
  std::vector<Given> given_;
  std::vector<std::string> texts_;
  std::vector<const Name*> strangers_;
  // For sequences.
  RecordMaker records_;
  std::vector<std::string> sorted_;
  absl::flat_hash_map<uint64_t, size_t> firsts_;
  RequestRows result_;
};

RequestReader::RequestReader(const pb::ModelSignature& signature)
    : signature_(signature), parser_(signature) {
  using Form = ParquetFile::Column::Form;
  std::vector<std::string> names;
  const auto add = [&](const std::string& name, bool list = false) {
    if (name.empty() || std::ranges::count(names, name) > 0) return;
    names.push_back(name);
    file_.forms.push_back(list ? Form::kList : Form::kSingle);
  };
  for (const pb::Feature& feature : signature.features())
    add(feature.name(), feature.kind() == pb::Feature::LIST);
  if (signature.has_sequence()) {
    for (const std::string& name : signature.sequence().key()) add(name);
    for (const std::string& name :
         {signature.sequence().time(), signature.unique(), signature.label()})
      add(name);
  }
  file_.layout.set_columns(names.size());
  file_.layout.set_parquet(true);  // As in Parquet, lists come item by item.
  file_.set_columns(std::move(names));
  layout_ = bind_columns({file_}, signature, false)[0];
}

RequestRows RequestReader::read(std::string& body) const {
  if (body.starts_with("\xef\xbb\xbf")) body.erase(0, 3);  // From a file that Windows saved.
  body.reserve(body.size() + simdjson::SIMDJSON_PADDING);
  json::parser parser;
  Reading reading(*this);
  try {
    json::document document = parser.iterate(body.data(), body.size(), body.capacity());
    int arrays = 0;
    for (json::field member : document.get_object()) {
      if (member.unescaped_key().value() != "rows") continue;
      ++arrays;
      for (json::value row : member.value().get_array()) reading.add_row(row.get_object());
    }
    if (arrays != 1) throw bad_input(R"(the body must have "rows" once; {})", kForm);
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
      throw bad_input("the body goes on after its JSON ends; {}", kForm);
  } catch (const simdjson::simdjson_error& error) {
    const std::string where = reading.rows() > 0 ? fmt::format(" at rows[{}]", reading.rows()) : "";
    if (error.error() == simdjson::INCORRECT_TYPE)
      throw bad_input("the body has another form{}; {}", where, kForm);
    throw bad_input("the body is not JSON{} ({}); {}", where, error.what(), kForm);
  }
  return reading.finish();
}

}  // namespace clickmill
