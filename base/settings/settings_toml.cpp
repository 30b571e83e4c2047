// The TOML side of Settings: job files, --set, and the readable copy saved with a model.

#include <fstream>
#include <sstream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/error.h"
#include "base/settings/settings.h"
#include "base/text/text.h"

namespace clickmill {
namespace {

void append_items(const toml::node& node, SettingItems& items) {
  node.visit([&](const auto& value) {
    using Value = decltype(value);
    if constexpr (toml::is_table<Value>) {
      for (const auto& [name, item] : value) {
        items.emplace_back(name.str());
        append_items(item, items);
      }
    } else if constexpr (toml::is_array<Value>) {
      for (const toml::node& item : value) append_items(item, items);
    } else if constexpr (toml::is_string<Value> || toml::is_number<Value> ||
                         toml::is_boolean<Value>) {
      items.push_back(fmt::to_string(value.get()));
    } else {
      items.push_back((std::ostringstream() << value).str());
    }
  });
}

SettingItems items_of(const toml::node& node) {
  SettingItems items;
  append_items(node, items);
  return items;
}

std::string toml_string(const std::string& text) {
  const toml::value<std::string> value(text);
  std::ostringstream out;
  out << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
  return out.str();
}

Error error_at(const Path& path, const toml::source_region& where, std::string_view cause) {
  return bad_input("{}:{}:{}: {}", path.string(), where.begin.line, where.begin.column, cause);
}

}  // namespace

void Settings::load_toml(const Path& path) {
  std::ifstream text(path);
  if (!text) throw bad_input("{}: {}", path.string(), errno_text());
  if (std::filesystem::is_directory(path)) throw bad_input("{}: is a folder", path.string());
  toml::table file;
  try {
    file = toml::parse((std::ostringstream() << text.rdbuf()).str());
  } catch (const toml::parse_error& error) {
    throw error_at(path, error.source(), error.description());
  }
  const auto assign = [&](const std::string& key, const toml::key& name, const toml::node& value) {
    try {
      const Entry& target = entry(key);
      if (value.is_table() != (target.form == Form::kTable)) {
        throw bad_input("{} must be {}", key, target.type);
      }
      set(key, items_of(value));
    } catch (const Error& error) {
      throw error_at(path, name.source(), error.what());
    }
  };
  for (const auto& [section, contents] : file) {
    if (!contents.is_table()) assign(std::string(section.str()), section, contents);
    if (!contents.is_table()) continue;
    for (const auto& [name, value] : *contents.as_table()) {
      assign(fmt::format("{}.{}", section.str(), name.str()), name, value);
    }
  }
}

void Settings::set_from_argument(std::string_view key_equals_value) {
  const size_t equals = key_equals_value.find('=');
  if (equals == std::string_view::npos) {
    throw bad_input("--set {} has no value; write KEY=VALUE", quoted_text(key_equals_value));
  }
  std::string key(key_equals_value.substr(0, equals));
  std::string value(key_equals_value.substr(equals + 1));
  absl::StripAsciiWhitespace(&key);

  // "data.lists.tags=;" sets one entry of the table data.lists.
  const size_t dot = key.find('.', key.find('.') + 1);
  const Entry* table = dot == std::string::npos ? nullptr : find(key.substr(0, dot));
  if (table != nullptr && table->form == Form::kTable) {
    return set(table->key, {key.substr(dot + 1), value});
  }

  const Entry& target = entry(key);
  absl::StripAsciiWhitespace(&value);
  if (value.find_first_of("[{\"'") == 0) {
    try {
      return set(key, items_of(*toml::parse("value = " + value).get("value")));
    } catch (const toml::parse_error& error) {
      throw bad_input("{} is {}: {}", key, quoted_text(value), error.description());
    }
  }
  if (target.form == Form::kTable) throw bad_input("{0} is a table; write {0}.NAME=VALUE", key);
  if (target.form != Form::kList) return set(key, {value});
  SettingItems items = absl::StrSplit(value, ',', absl::SkipWhitespace());
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  set(key, items);
}

std::string Settings::toml_value(const Entry& entry, const SettingItems& items) {
  if (entry.form == Form::kBare) return items[0];
  if (entry.form == Form::kText) return toml_string(items[0]);
  const bool table = entry.form == Form::kTable;
  std::vector<std::string> parts;
  for (size_t i = 0; i < items.size(); ++i) {
    parts.push_back(toml_string(items[i]));
    if (table) parts.back() += " = " + toml_string(items[++i]);
  }
  return fmt::format("{}{}{}", table ? '{' : '[', fmt::join(parts, ", "), table ? '}' : ']');
}

std::string Settings::to_toml() const {
  std::string text;
  std::string section;
  for (const Entry& each : entries_) {
    const auto items = each.get();
    if (!items) continue;
    const size_t dot = each.key.find('.');
    if (const std::string own = each.key.substr(0, dot); own != section) {
      section = own;
      text += fmt::format("{}[{}]\n", text.empty() ? "" : "\n", section);
    }
    text += fmt::format("{} = {}\n", each.key.substr(dot + 1), toml_value(each, *items));
  }
  return text;
}

}  // namespace clickmill
