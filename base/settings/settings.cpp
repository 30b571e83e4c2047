#include "base/settings/settings.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/error.h"
#include "base/text/text.h"

namespace clickmill {
namespace {

template <class Number>
std::string number_type(Range range) {
  if constexpr (std::is_integral_v<Number>) {
    return fmt::format("a whole number from {:.0f} to {:.0f}", range.least, range.most);
  }
  return fmt::format("a number from {} to {}", range.least, range.most);
}

template <class Number, class Target>
auto number_setter(Target& target, Range range) {
  return [&target, range](const SettingItems& items) {
    const std::optional<double> number = parse_number(items[0]);
    if (!number || *number < range.least || *number > range.most) return false;
    if (std::is_integral_v<Number> && *number != std::floor(*number)) return false;
    target = static_cast<Number>(*number);
    return true;
  };
}

auto truth_setter(auto& target) {
  return [&target](const SettingItems& items) {
    target = items[0] == "true";
    return items[0] == "true" || items[0] == "false";
  };
}

auto optional_getter(const auto& value) {
  return [&value] {
    return value ? std::optional(SettingItems{fmt::to_string(*value)}) : std::nullopt;
  };
}

}  // namespace

Settings& Settings::add(std::string key, bool& value, std::string help) {
  return append({std::move(key), Form::kBare, "true or false", std::move(help),
                 [&value] { return SettingItems{fmt::to_string(value)}; }, truth_setter(value)});
}

Settings& Settings::add(std::string key, std::optional<bool>& value, std::string help) {
  return append({std::move(key), Form::kBare, "true or false", std::move(help),
                 optional_getter(value), truth_setter(value)});
}

Settings& Settings::add(std::string key, std::string& value, std::string help) {
  return append({std::move(key), Form::kText, "text", std::move(help),
                 [&value] { return SettingItems{value}; },
                 [&value](const SettingItems& items) {
                   value = items[0];
                   return true;
                 }});
}

Settings& Settings::add(std::string key, std::vector<std::string>& value, std::string help) {
  return append({std::move(key), Form::kList, "a list", std::move(help), [&value] { return value; },
                 [&value](const SettingItems& items) {
                   value = items;
                   return true;
                 }});
}

Settings& Settings::add(std::string key, std::map<std::string, std::string>& value,
                        std::string help) {
  const auto get = [&value] {
    SettingItems items;
    for (const auto& [name, text] : value) items.insert(items.end(), {name, text});
    return items;
  };
  const auto set = [&value](const SettingItems& items) {
    for (size_t i = 0; i + 1 < items.size(); i += 2) value[items[i]] = items[i + 1];
    return items.size() % 2 == 0;
  };
  return append({std::move(key), Form::kTable, "a table", std::move(help), get, set});
}

template <class Number>
Settings& Settings::add(std::string key, Number& value, Range range, std::string help) {
  return append({std::move(key), Form::kBare, number_type<Number>(range), std::move(help),
                 [&value] { return SettingItems{fmt::to_string(value)}; },
                 number_setter<Number>(value, range)});
}

template <class Number>
Settings& Settings::add(std::string key, std::optional<Number>& value, Range range,
                        std::string help) {
  return append({std::move(key), Form::kBare, number_type<Number>(range), std::move(help),
                 optional_getter(value), number_setter<Number>(value, range)});
}

template Settings& Settings::add(std::string, int&, Range, std::string);
template Settings& Settings::add(std::string, int64_t&, Range, std::string);
template Settings& Settings::add(std::string, double&, Range, std::string);
template Settings& Settings::add(std::string, std::optional<int>&, Range, std::string);
template Settings& Settings::add(std::string, std::optional<double>&, Range, std::string);

Settings& Settings::add_size(std::string key, std::optional<uint64_t>& value, std::string help) {
  const auto get = [&value] {
    return value ? std::optional(
                       SettingItems{fmt::format("{}MiB", static_cast<double>(*value) / (1 << 20))})
                 : std::nullopt;
  };
  const auto set = [&value](const SettingItems& items) {
    value = parse_size(items[0]);
    return value >= uint64_t{1} << 16;
  };
  return append({std::move(key), Form::kText, "a size of 64KiB or more, such as 40GiB",
                 std::move(help), get, set});
}

Settings& Settings::add_named(std::string key, std::function<std::optional<int>()> get,
                              std::function<void(int)> set, const std::vector<std::string>& names,
                              std::string help) {
  return append({std::move(key), Form::kText, fmt::format("one of {}", fmt::join(names, ", ")),
                 std::move(help),
                 [get = std::move(get), names] {
                   return get() ? std::optional(SettingItems{names[*get()]}) : std::nullopt;
                 },
                 [set = std::move(set), names](const SettingItems& items) {
                   const auto name = std::ranges::find(names, items[0]);
                   if (name != names.end()) set(static_cast<int>(name - names.begin()));
                   return name != names.end();
                 }});
}

Settings& Settings::append(Entry entry) {
  entries_.push_back(std::move(entry));
  return *this;
}

void Settings::mark_section(std::string_view section, unsigned attributes) {
  for (Entry& each : entries_) {
    if (each.key.substr(0, each.key.find('.')) == section) each.attributes |= attributes;
  }
}

bool Settings::has(std::string_view key, SettingAttribute attribute) const {
  const Entry* found = find(key);
  return found != nullptr && (found->attributes & attribute) == attribute;
}

std::vector<std::string> Settings::keys_with(SettingAttribute attribute) const {
  std::vector<std::string> keys;
  for (const Entry& each : entries_) {
    if (has(each.key, attribute)) keys.push_back(each.key);
  }
  return keys;
}

const Settings::Entry* Settings::find(std::string_view key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  return found == entries_.end() ? nullptr : &*found;
}

const Settings::Entry& Settings::entry(std::string_view key) const {
  if (const Entry* found = find(key)) return *found;
  std::vector<std::string> keys(entries_.size());
  std::ranges::transform(entries_, keys.begin(), &Entry::key);
  throw bad_input("unknown setting {}{}", quoted_text(key), suggestion(key, keys));
}

void Settings::set(const std::string& key, const SettingItems& items) {
  given_.insert(key);
  const Entry& target = entry(key);
  const bool scalar = target.form == Form::kBare || target.form == Form::kText;
  if ((scalar && items.size() != 1) || !target.set(items)) {
    throw bad_input("{} is {}; it must be {}", key,
                    quoted_text(fmt::to_string(fmt::join(items, ","))), target.type);
  }
}

void Settings::load(const SettingValues& values) {
  for (const auto& [key, items] : values) {
    if (find(key) != nullptr) set(key, items);
  }
}

SettingValues Settings::values() const {
  SettingValues values;
  for (const Entry& each : entries_) {
    if (auto items = each.get()) values[each.key] = std::move(*items);
  }
  return values;
}

std::string Settings::to_markdown() const {
  std::string page;
  std::string section;
  for (const Entry& each : entries_) {
    if (const std::string own = each.key.substr(0, each.key.find('.')); own != section) {
      section = own;
      page += fmt::format(
          "\n## [{}]\n\n| setting | value | default | meaning |\n|---|---|---|---|\n", section);
    }
    const auto items = each.get();
    page += fmt::format("| `{}` | {} | {} | {} |\n", each.key, each.type,
                        items ? "`" + toml_value(each, *items) + "`" : "automatic", each.help);
  }
  return page;
}

std::string setting_text(const SettingItems& items) {
  return items.empty() ? "unset" : quoted_text(fmt::to_string(fmt::join(items, ",")));
}

}  // namespace clickmill
