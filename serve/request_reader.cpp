#include "serve/request_reader.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include <absl/container/fixed_array.h>
#include <absl/strings/ascii.h>

#include "data/text/json_cell.h"
#include "inference/context.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

namespace json = simdjson::ondemand;

constexpr size_t kMostRows = 100'000;
constexpr size_t kMostCells = 10'000'000;
constexpr size_t kMostNames = 2 * kMostColumns;
constexpr const char* kForm = R"(send {"rows": [{"column": value, ...}, ...]})";

// Whether the names differ by a typo: one letter wrong, or two swapped. Short names and numbered
// names do not count, since they are often that close by design.
bool is_typo(std::string_view a, std::string_view b) {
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

// Such as price_usd or itemPrice for price, and userId for user_id.
bool is_variant(std::string_view a, std::string_view b) {
  const auto letters_of = [](std::string_view name) {
    std::string letters;
    for (const char letter : name) {
      if (absl::ascii_isalnum(letter) || (letter & 0x80) != 0)
        letters += absl::ascii_tolower(letter);
    }
    return letters;
  };
  const auto [shorter, longer] =
      std::minmax({letters_of(a), letters_of(b)},
                  [](const auto& x, const auto& y) { return x.size() < y.size(); });
  const auto digits = [](const std::string& name) {
    return std::ranges::count_if(name, absl::ascii_isdigit);
  };
  return shorter == longer || (shorter.size() >= 3 && digits(shorter) == digits(longer) &&
                               (longer.starts_with(shorter) || longer.ends_with(shorter)));
}

}  // namespace

class RequestReader::Reading {
 public:
  explicit Reading(const RequestReader& reader)
      : reader_(reader),
        encoder_(reader.encoder_),
        in_context_(reader.columns().size(), false),
        in_rows_(reader.columns().size(), false),
        cells_(reader.columns().size()),
        given_(cells_.size()),
        lists_(cells_.size()),
        encoding_(encoder_) {}

  // It comes before any row. The parser may then be rewound, so nothing of its text is kept.
  void set_context(json::object context) {
    if (reader_.signature_.has_sequence())
      throw bad_input("a context needs a model without sequences");
    try {
      context_names_ = read_cells(context);
      RowEncoder::Encoding own(encoder_);
      own.add(Cells(cells_));
      context_ = own.finish().rows;
    } catch (const CellError& error) {
      throw bad_input("context: {}", error.what());
    }
    std::ranges::copy(given_, in_context_.begin());
    for (const Name* name : unknown_) {
      Name& kept = context_unknown_.emplace_back(*name);
      kept.text = context_texts_.emplace_back(name->text);
    }
    names_.clear();
    order_.clear();
  }

  void add_row(json::object row) {
    if (rows() == std::min(kMostRows, kMostCells / cells_.size()))
      throw bad_input("a request to this model may have {}", count_of(rows(), "row"));
    try {
      const size_t names = context_names_ + read_cells(row);
      if (!unknown_.empty()) refuse_misspelling(unknown_.size() == names);
      check_sequence_keys();
      encoding_.add(Cells(cells_));
    } catch (const CellError& error) {
      throw bad_input("rows[{}]: {}", rows(), error.what());
    }
  }

  size_t rows() const { return encoding_.count(); }
  EncodedRows finish() {
    EncodedRows encoded = encoding_.finish();
    if (!context_) return encoded;
    std::vector<bool> in_context;
    std::vector<bool> in_rows;
    for (const int column : encoder_.layout().feature_columns()) {
      in_context.push_back(column >= 0 && in_context_[column]);
      in_rows.push_back(column >= 0 && in_rows_[column]);
    }
    const Context context(reader_.signature_, in_context, in_rows);
    context.apply(*context_, 0, encoded.rows);
    encoded.shared = context.shared();
    return encoded;
  }

 private:
  struct Name {
    std::string_view text;
    std::optional<int> column;
    bool of_training_data = false;
    std::vector<int> perhaps;  // The columns that it may have been meant for.
  };

  void look_up(Name& name) const {
    const pb::ModelSignature& signature = reader_.signature_;
    name.column = encoder_.find(trimmed(name.text));
    name.of_training_data =
        name.column || std::ranges::any_of(signature.columns(), [&](const auto& own) {
          return same_name(own, name.text);
        });
    if (name.of_training_data) return;
    const std::optional<int> label = encoder_.find(label_name(signature));
    if (label && is_label_name(name.text)) name.perhaps.push_back(*label);
    for (int column = 0; column < std::ssize(cells_); ++column) {
      const std::string& own = reader_.columns()[column];
      if (is_typo(name.text, own) || is_variant(name.text, own)) name.perhaps.push_back(column);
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

  // Returns how many names the row has.
  size_t read_cells(json::object& row) {
    std::ranges::fill(cells_, Cell());
    std::ranges::copy(in_context_, given_.begin());
    unknown_.clear();
    for (const Name& name : context_unknown_) unknown_.push_back(&name);
    size_t position = 0;
    for (json::field member : row) {
      const Name& name = name_at(position++, member.unescaped_key().value());
      if (name.column) {
        read_cell(*name.column, member.value());
      } else if (member.value().raw_json_token().starts_with('{')) {
        throw CellError(0, quoted_text(name.text) +
                               " is an object; give each column as a member of the row itself");
      }
      if (!name.of_training_data) unknown_.push_back(&name);
    }
    return position;
  }

  void read_cell(int column, json::value& value) {
    const auto refuse = [&](const char* cause) {
      throw CellError(column, printable(reader_.columns()[column]) + cause);
    };
    if (in_context_[column]) refuse(" is in the context too");
    if (std::exchange(given_[column], true)) refuse(" is given twice");
    in_rows_[column] = context_.has_value();
    if (encoder_.is_list(column) && value.raw_json_token().starts_with('[')) {
      const std::optional<Cell> list = json_list(value, lists_[column]);
      if (!list) refuse(" has an item that is not text, a number or null");
      cells_[column] = list.value_or(Cell());
      return;
    }
    const std::optional<Cell> cell = json_cell(value);
    if (!cell) refuse(" is not text, a number, true, false or null");
    cells_[column] = cell.value_or(Cell());
  }

  // A column that is left out is missing, and a column that the model lacks is ignored. But the two
  // together may be one column under another name, which would silently spoil the prediction.
  void refuse_misspelling(bool all_unknown) const {
    const auto refuse_unless_given = [&](const Name& name, int column) {
      if (given_[column]) return;
      throw CellError(
          0, fmt::format("the model has no column {}; did you mean {}? If not, give that as null",
                         quoted_text(name.text), printable(reader_.columns()[column])));
    };
    for (const Name* name : unknown_) {
      for (const int column : name->perhaps) refuse_unless_given(*name, column);
    }
    for (const int column : reader_.never_missing_) {
      if (all_unknown || given_[column]) continue;
      throw CellError(
          0, fmt::format("the row lacks {0}, which every training row had, and the model has no "
                         "column {1}; if {0} is missing, give it as null",
                         printable(reader_.columns()[column]), quoted_text(unknown_[0]->text)));
    }
    if (!all_unknown) return;
    throw CellError(0, fmt::format("the model has no column {}; GET /model lists them",
                                   quoted_text(unknown_[0]->text)));
  }

  // A row with no key would be cut off from its history.
  void check_sequence_keys() {
    const auto& columns = encoder_.layout().key_columns();
    for (int i = 0; i < columns.size(); ++i) {
      if (rows() == 0) keys_given_.push_back(given_[columns[i]]);
      if (given_[columns[i]] != keys_given_[i])
        throw RowEncoder::given_in_some_rows(encoder_.columns()[columns[i]]);
    }
  }

  const RequestReader& reader_;
  const RowEncoder& encoder_;
  std::map<std::string_view, Name> names_;
  std::vector<const Name*> order_;
  std::vector<bool> keys_given_;  // Which key columns the first row gave.
  std::optional<Rows> context_;
  size_t context_names_ = 0;
  std::deque<std::string> context_texts_;
  std::deque<Name> context_unknown_;
  absl::FixedArray<bool> in_context_;  // These two are for each column.
  absl::FixedArray<bool> in_rows_;
  // The state of the row that is being read.
  std::vector<Cell> cells_;
  absl::FixedArray<bool> given_;
  std::vector<std::vector<Cell>> lists_;
  std::vector<const Name*> unknown_;  // The names that the training data lacks.
  RowEncoder::Encoding encoding_;
};

RequestReader::RequestReader(const pb::ModelSignature& signature)
    : signature_(signature), encoder_(signature) {
  for (const pb::Feature& feature : signature.features()) {
    if (feature.has_form() && feature.form().missing() == 0)
      never_missing_.push_back(*encoder_.find(feature.name()));
  }
}

Request RequestReader::read(std::string& body) const {
  if (body.starts_with("\xef\xbb\xbf")) body.erase(0, 3);  // From a file that Windows saved.
  body.reserve(body.size() + simdjson::SIMDJSON_PADDING);
  json::parser parser;
  Reading reading(*this);
  std::optional<size_t> top;
  try {
    json::document document = parser.iterate(body.data(), body.size(), body.capacity());
    // The context is read first, wherever it stands.
    std::set<std::string> keys;
    for (json::field member : document.get_object()) {
      const std::string key(member.unescaped_key().value());
      if (!keys.insert(key).second)
        throw bad_input("the body must have {} once; {}", quoted_text(key), kForm);
      if (key == "context") {
        reading.set_context(member.value().get_object());
      } else if (key == "top") {
        uint64_t count = 0;
        if (member.value().get(count) != simdjson::SUCCESS || count == 0)
          throw bad_input("top must be a whole number, 1 or more");
        top = count;
      } else if (key != "rows") {
        throw bad_input(R"(the body has {}, and only "rows", "context" and "top" are read; {})",
                        quoted_text(key), kForm);
      }
    }
    if (!keys.contains("rows")) throw bad_input(R"(the body must have "rows" once; {})", kForm);
    document.rewind();
    for (json::field member : document.get_object()) {
      if (member.unescaped_key().value() != "rows") continue;
      for (json::value row : member.value().get_array()) reading.add_row(row.get_object());
    }
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
      throw bad_input("the body goes on after its JSON ends; {}", kForm);
  } catch (const simdjson::simdjson_error& error) {
    const std::string where = reading.rows() > 0 ? fmt::format(" at rows[{}]", reading.rows()) : "";
    if (error.error() == simdjson::INCORRECT_TYPE)
      throw bad_input("the body has another form{}; {}", where, kForm);
    throw bad_input("the body is not JSON{} ({}); {}", where, error.what(), kForm);
  }
  return {reading.finish(), top};
}

}  // namespace clickmill
