// Each folder keeps its settings in a plain struct, whose declare() names every member once. That
// gives the job file's keys, --set, validation, the reference page and the copy saved with a model.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/os/file.h"

namespace clickmill {

// Settings as they travel and are stored: text, so that paths and column names may be any bytes.
// A scalar has one item, a list any number, and a table alternates names and values.
using SettingItems = std::vector<std::string>;
using SettingValues = std::map<std::string, SettingItems>;

// For a message.
std::string setting_text(const SettingItems& items);

struct Range {
  double least;
  double most;
};

// What commands may do with a setting, beyond using it to train. Combine these with |.
enum SettingAttribute : unsigned {
  // --init-from takes the source model's value of a setting, unless the job gives one. But:
  kPartOfSchema = 1 << 0,          // It refuses any other value.
  kNotInherited = 1 << 1,          // It never takes it.
  kInheritedBySameModel = 1 << 2,  // It takes it only for the same model.name.
  kMayChangeOnResume = 1 << 3,
  // `eval` and `predict` may be given it. Without the second, the model's value is their default.
  kMaySetForScoring = 1 << 4,
  kNotTakenFromModel = 1 << 5,
  // `compare --grid` may not vary it, since the runs' scores could then not be compared.
  kFixedInStudy = 1 << 6,
  // It says where or how a job runs, and not what the model is.
  kOfOneRun = kMayChangeOnResume | kMaySetForScoring | kNotTakenFromModel,
};

// Reads and writes the variables that were added, which must outlive it. A variable's value when
// it is added is the default. An empty optional means that the program chooses.
//
//   settings.add("data.weight", weight, "The column that ...").mark(kFixedInStudy);
class Settings {
 public:
  Settings& add(std::string key, bool& value, std::string help);
  Settings& add(std::string key, std::optional<bool>& value, std::string help);
  Settings& add(std::string key, std::string& value, std::string help);
  Settings& add(std::string key, std::vector<std::string>& value, std::string help);
  Settings& add(std::string key, std::map<std::string, std::string>& value, std::string help);
  template <class Number>  // int, int64_t or double
  Settings& add(std::string key, Number& value, Range range, std::string help);
  template <class Number>
  Settings& add(std::string key, std::optional<Number>& value, Range range, std::string help);
  // Bytes, written as 512MiB or 1.5GB.
  Settings& add_size(std::string key, std::optional<uint64_t>& value, std::string help);

  // `names` follows the order of the enumerators.
  template <class Enum>
  Settings& add_choice(const char* key, Enum& value, const std::vector<std::string>& names,
                       const char* help) {
    return add_named(
        key, [&value] { return static_cast<int>(value); },
        [&value](int index) { value = static_cast<Enum>(index); }, names, help);
  }
  template <class Enum>
  Settings& add_choice(const char* key, std::optional<Enum>& value,
                       const std::vector<std::string>& names, const char* help) {
    return add_named(
        key, [&value] { return value ? std::optional(static_cast<int>(*value)) : std::nullopt; },
        [&value](int index) { value = static_cast<Enum>(index); }, names, help);
  }

  // Gives SettingAttributes to the setting that was added last, or to all of a section so far.
  void mark(unsigned attributes) { entries_.back().attributes |= attributes; }
  void mark_section(std::string_view section, unsigned attributes);
  // False for an unknown key.
  bool has(std::string_view key, SettingAttribute attribute) const;
  std::vector<std::string> keys_with(SettingAttribute attribute) const;

  // These throw an Error that names the setting, and for a file also the line and column.
  void set(const std::string& key, const SettingItems& items);
  void set_from_argument(std::string_view key_equals_value);
  void load_toml(const Path& path);
  // Keys of other folders are passed over.
  void load(const SettingValues& values);

  SettingValues values() const;
  const std::set<std::string>& given() const { return given_; }  // The keys that have been set.
  std::string to_toml() const;
  std::string to_markdown() const;

 private:
  enum class Form { kBare, kText, kList, kTable };

  struct Entry {
    std::string key;
    Form form;
    std::string type;  // Completes "must be ...".
    std::string help;
    std::function<std::optional<SettingItems>()> get;
    std::function<bool(const SettingItems&)> set;  // False if the items are not of the type.
    unsigned attributes = 0;
  };

  Settings& append(Entry entry);
  Settings& add_named(std::string key, std::function<std::optional<int>()> get,
                      std::function<void(int)> set, const std::vector<std::string>& names,
                      std::string help);
  const Entry* find(std::string_view key) const;
  const Entry& entry(std::string_view key) const;
  static std::string toml_value(const Entry& entry, const SettingItems& items);

  std::vector<Entry> entries_;
  std::set<std::string> given_;
};

template <class Section>
Section read_settings(const SettingValues& values) {
  Section section;
  Settings settings;
  section.declare(settings);
  settings.load(values);
  return section;
}

}  // namespace clickmill
