#include "core/data/columns.h"

#include <map>
#include <set>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/data/cells.h"

namespace clickmill {
namespace {

int label_column(const LogFile& file, const DataSettings& settings) {
  if (!settings.label.empty()) return file.require(settings.label, "was given as the label");
  std::vector<int> found;
  for (const char* name : {"label", "click", "clicked"}) {
    if (const auto column = file.find(name)) found.push_back(*column);
  }
  if (found.size() == 1) return found[0];
  if (std::ranges::count(file.columns, "") + 1 == std::ssize(file.columns)) {
    throw bad_input("{}:{}:1: the header has one name; if this line is a title, remove it",
                    file.layout.path(), file.header_line);
  }
  throw bad_input("{}:{}:1: say with --label which column is the label; the columns are {}",
                  file.layout.path(), file.header_line,
                  quoted_text(fmt::to_string(fmt::join(file.columns, ", "))));
}

// A column that only later files have would be dropped without a word.
void refuse_extra_columns(const std::vector<LogFile>& files, const DataSettings& settings) {
  for (const LogFile& file : files) {
    for (size_t i = 0; i < file.columns.size(); ++i) {
      const std::string& name = file.columns[i];
      const auto is_it = [&](const std::string& ignored) { return same_name(ignored, name); };
      if (name.empty() || files[0].find(name) || std::ranges::any_of(settings.ignore, is_it)) {
        continue;
      }
      throw bad_input("{}:{}:{}: column {} is not in {}; training files must have the same columns",
                      file.layout.path(), file.header_line, i + 1, quoted_text(name),
                      files[0].layout.path());
    }
  }
}

struct Claim {
  std::string setting;
  std::vector<pb::Field::Kind> fields;
  std::string list_separator;
};

std::map<int, Claim> claims_on(const LogFile& file, int label, const DataSettings& settings) {
  std::map<int, Claim> claims = {{label, {"data.label"}}};
  const auto add = [&](const std::vector<std::string>& names, const Claim& claim) {
    for (const std::string& name : names) {
      const Claim& held =
          claims.try_emplace(file.require(name, claim.setting + " names"), claim).first->second;
      if (held.setting == claim.setting) continue;
      throw bad_input("{} is in both {} and {}", quoted_text(name), held.setting, claim.setting);
    }
  };
  add(settings.ignore, {"data.ignore"});
  add(settings.categories, {"data.categories", {pb::Field::CATEGORY}});
  add(settings.numbers, {"data.numbers", {pb::Field::NUMBER}});
  add(settings.hours, {"data.hours", {pb::Field::WEEKDAY, pb::Field::HOUR_OF_DAY}});
  add(settings.frequencies, {"data.frequencies", {pb::Field::FREQUENCY}});
  for (const auto& [name, separator] : settings.lists) {
    if (separator.empty()) throw bad_input("data.lists gives {} no separator", quoted_text(name));
    add({name}, {"data.lists", {pb::Field::LIST}, separator});
  }
  return claims;
}

}  // namespace

Columns declare_columns(const std::vector<LogFile>& files, const DataSettings& settings) {
  const LogFile& file = files[0];
  const int label = label_column(file, settings);
  std::map<int, Claim> claims = claims_on(file, label, settings);
  std::set<int> kept;
  for (const std::string& name : settings.columns) {
    kept.insert(file.require(name, "data.columns names"));
  }
  if (kept.empty()) refuse_extra_columns(files, settings);

  Columns columns;
  columns.schema.set_label(file.columns[label]);
  for (int column = 0; column < std::ssize(file.columns); ++column) {
    const std::string& name = file.columns[column];
    Claim& claim = claims[column];
    if (claim.setting.empty() && !name.empty() && (kept.empty() || kept.contains(column))) {
      claim.fields = {is_criteo_count(file, column) ? pb::Field::NUMBER : pb::Field::CATEGORY};
    }
    if (claim.fields.empty() && column != label) {
      columns.left_out.push_back(name.empty() ? fmt::format("column {} (no name)", column + 1)
                                              : name);
    }
    for (const pb::Field::Kind kind : claim.fields) {
      pb::Field& field = *columns.schema.add_fields();
      field.set_name(name);
      field.set_kind(kind);
      field.set_list_separator(claim.list_separator);
      columns.undecided.push_back(claim.setting.empty() && kind == pb::Field::CATEGORY);
    }
  }
  if (columns.undecided.empty()) {
    throw bad_input("{}: no column is left to learn from", file.layout.path());
  }
  return columns;
}

}  // namespace clickmill
