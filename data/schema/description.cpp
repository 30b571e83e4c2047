#include "data/schema/description.h"

#include <cmath>
#include <map>

#include <fmt/format.h>

#include "base/text/text.h"
#include "data/kinds/kinds.h"
#include "data/schema/crosses.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

using Lines = std::vector<std::string>;

void add_list(Lines& lines, std::string_view heading, const std::vector<std::string>& names) {
  if (!names.empty()) lines.push_back(fmt::format("  {}: {}", heading, fmt::join(names, " ")));
}

std::string describe_leak(const std::string& column) {
  return column +
         " seems to give the label away; if it is not known in advance, put it in data.ignore";
}

}  // namespace

std::string describe_form(const DataFile& file) {
  if (file.layout.parquet()) return "Parquet";
  const std::string compression = file.compression.empty() ? "" : ", in " + file.compression;
  if (file.layout.lines() != pb::Layout::DELIMITED)
    return (file.layout.lines() == pb::Layout::JSON ? "JSON lines" : "libsvm or libffm") +
           compression;
  const std::map<uint32_t, const char*> separators = {
      {'\t', "tab"}, {',', "comma"}, {';', "semicolon"}, {'|', "bar"}, {' ', "space"}, {1, "^A"}};
  return fmt::format("{}-separated text with {} header{}{}", separators.at(file.layout.separator()),
                     file.has_header ? "a" : "no",
                     file.layout.decimal_commas().empty() ? "" : " and decimal commas",
                     compression);
}

std::string describe_size(const InferredSchema& inferred) {
  const std::string rows = inferred.endless ? "a stream of rows"
                                            : (inferred.exact ? "" : "about ") +
                                                  count_of(std::llround(inferred.rows), "row");
  const std::string layout = inferred.preset.empty() ? "" : fmt::format(" of {}", inferred.preset);
  if (std::isnan(inferred.click_rate)) return fmt::format("{}{}, with no label", rows, layout);
  std::string text = rows + layout;
  for (int t = 0; t < inferred.signature.tasks_size(); ++t) {
    const pb::Task& task = inferred.signature.tasks(t);
    text +=
        is_quantity(task)
            ? fmt::format(", a mean {} of {:.4g}", task.column(), inferred.mean_labels[t])
            : fmt::format(", {:.1f}% with {} = 1", 100 * inferred.mean_labels[t], task.column());
  }
  return text;
}

Lines describe_features(const pb::ModelSignature& signature) {
  std::map<std::string_view, std::vector<std::string>> by_heading;
  for (const pb::Feature& feature : signature.features()) {
    const std::string& separator = feature.list_separator();
    by_heading[kind_of(feature).heading].push_back(
        separator.empty() ? feature.name() : fmt::format("{}({})", feature.name(), separator));
  }
  Lines lines;
  for (const Kind* kind : kKinds) {
    if (!kind->heading.empty())
      add_list(lines, kind->heading, std::exchange(by_heading[kind->heading], {}));
  }
  for (const std::vector<HistoryLink>& links : parallel_histories(signature)) {
    std::vector<std::string> names;
    names.reserve(links.size());
    for (const auto [list, candidate] : links)
      names.push_back(signature.features(list).name() + " of " +
                      signature.features(candidate).name());
    lines.push_back(fmt::format("  history: {}", fmt::join(names, ", beside ")));
  }
  std::vector<std::string> crosses;
  for (const pb::Cross& cross : signature.crosses())
    crosses.push_back(cross_name(cross, signature));
  add_list(lines, "click counts of", crosses);
  return lines;
}

Lines describe_rows(const pb::ModelSignature& signature) {
  Lines lines;
  if (!signature.weight().empty()) lines.push_back("  weight: " + signature.weight());
  if (!signature.unique().empty()) lines.push_back("  one row for each: " + signature.unique());
  if (signature.has_kept_negatives())
    lines.push_back(fmt::format("  non-clicks kept: {:g}%", 100 * signature.kept_negatives()));
  const pb::Sequence& sequence = signature.sequence();
  if (signature.has_sequence() && sequence.key().empty()) {
    lines.emplace_back("  the log is one sequence, since sequence.key is empty");
  }
  add_list(lines, "sequences by", {sequence.key().begin(), sequence.key().end()});
  if (!sequence.time().empty()) lines.push_back("  in the order of: " + sequence.time());
  return lines;
}

Lines describe_omissions(const InferredSchema& inferred) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const LeftOut& column : inferred.left_out) by_reason[column.why].push_back(column.name);
  Lines lines;
  if (inferred.titles > 0)
    lines.push_back("  passed over: " + count_of(inferred.titles, "title line"));
  if (inferred.bad_rows > 0)
    lines.push_back("  skipped in the sample: " + count_of(inferred.bad_rows, "bad row"));
  for (const auto& [why, names] : by_reason) add_list(lines, "left out (" + why + ")", names);
  for (const std::string& hint : inferred.hints) lines.push_back("hint: " + hint);
  for (const std::string& name : inferred.leaks) lines.push_back("warning: " + describe_leak(name));
  return lines;
}

Lines describe_cautions(const pb::Manifest& model) {
  Lines lines;
  for (const std::string& name : model.leaks()) lines.push_back(describe_leak(name));
  if (const uint64_t evicted = model.trainer_state().evicted(); evicted > 0)
    lines.push_back(
        fmt::format("training evicted {} to stay within table.memory", count_of(evicted, "key")));
  return lines;
}

}  // namespace clickmill
