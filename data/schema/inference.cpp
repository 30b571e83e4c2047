#include "data/schema/inference.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/os/piped_input.h"
#include "data/dataset/layouts.h"
#include "data/kinds/value_groups.h"
#include "data/schema/crosses.h"
#include "data/schema/dataset_sample.h"
#include "data/schema/description.h"
#include "data/schema/histories.h"
#include "data/schema/new_lists.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

void add_sequences(const SequenceSettings& settings, const SequenceSettings& preset,
                   const std::optional<pb::ModelSignature>& inherited,
                   pb::ModelSignature& signature) {
  pb::Sequence& sequence = *signature.mutable_sequence();
  const std::vector<std::string>& key = settings.key.empty() ? preset.key : settings.key;
  sequence.mutable_key()->Assign(key.begin(), key.end());
  sequence.set_time(settings.time.empty() ? preset.time : settings.time);
  sequence.set_window(settings.window);
  const auto is_label = [&](const std::string& name) {
    return std::ranges::any_of(
        signature.tasks(), [&](const pb::Task& task) { return same_name(name, task.column()); });
  };
  if (is_label(sequence.time()) || std::ranges::any_of(key, is_label)) {
    throw bad_input("the label cannot be in sequence.key or sequence.time");
  }
  pb::Feature& previous = *signature.add_features() = with_kind(kPreviousLabelKind);
  previous.set_seed(!inherited                  ? signature.features_size() - 1
                    : inherited->has_sequence() ? inherited->features().rbegin()->seed()
                                                : hash_bytes(previous.kind()));
}

// A feature that a model gains takes a seed that none of its earlier ones had. But the names of a
// column that is now read in another way keep their rows.
uint64_t seed_beside(const pb::ModelSignature& source, const pb::Feature& feature) {
  uint64_t seed = hash_bytes(feature.name());
  for (const pb::Feature& old : source.features()) {
    if (same_name(old.name(), feature.name()) || same_name(old.history_of(), feature.name()))
      seed = old.seed();
  }
  return kind_of(feature).companion != nullptr ? hash_of(seed) : seed;
}

struct CompletedFeature {
  pb::Feature feature;
  std::vector<std::string> common_values;
  const FeatureSample* seen;
};

// Fills in each feature from the sample, and adds its companion if its kind has one.
std::vector<CompletedFeature> complete_features(DatasetSample& sample, const Columns& columns,
                                                const DataSettings& settings,
                                                const SchemaNeeds& needs,
                                                InferredSchema& inferred) {
  std::vector<CompletedFeature> all;
  for (int f = 0; f < columns.signature.features_size(); ++f) {
    FeatureSample& seen = sample.features[f];
    pb::Feature first = columns.signature.features(f);
    const bool is_new = columns.origins[f] != Columns::Origin::kInherited;
    if (is_new) seen.complete(first, settings, inferred.rows);
    const Kind& kind = kind_of(first);
    if (!kind.shown_as.empty() && seen.gives_label_away(first))
      inferred.leaks.push_back(first.name());
    const auto add = [&](pb::Feature feature) {
      constexpr double kFurthestGuess = 1e4;  // A pipe's length is unknown.
      if (is_new)
        feature.set_seed(needs.inherited ? seed_beside(*needs.inherited, feature) : all.size());
      if (needs.plain_numbers && feature.distinct() == 0) {
        const uint64_t fixed = kind_of(feature).distinct;
        const uint64_t guess =
            seen.distinct_values(feature, std::min(kFurthestGuess, 1 / sample.share));
        feature.set_distinct(fixed > 0 ? fixed : std::max<uint64_t>(1, guess));
      }
      if (needs.inspecting)
        inferred.facts.push_back(
            {seen.distinct_values(feature, 1), seen.missing_share(), seen.commonest()});
      all.push_back({feature, seen.common_values(feature, settings.few_values), &seen});
    };
    add(first);
    first.clear_edges();
    if (kind.companion != nullptr && is_new) add(with_kind(*kind.companion, first));
  }
  return all;
}

// New features take the places of dropped ones. If there are as many, the tower's weights for the
// others then stay where they are.
void order_like(const pb::ModelSignature& source, std::vector<CompletedFeature>& features) {
  const auto is_like = [](const pb::Feature& old, const CompletedFeature& own) {
    return old.seed() == own.feature.seed() && old.name() == own.feature.name();
  };
  const auto is_new = [&](const CompletedFeature& own) {
    return std::ranges::none_of(source.features(),
                                [&](const pb::Feature& old) { return is_like(old, own); });
  };
  auto next = features.begin();
  for (const pb::Feature& old : source.features()) {
    auto found =
        std::find_if(next, features.end(), [&](const auto& own) { return is_like(old, own); });
    if (found == features.end()) found = std::find_if(next, features.end(), is_new);
    if (found != features.end()) std::rotate(next++, found, found + 1);
  }
}

// A tower's output for a quantity is in units of the prior and the scale.
void keep_units(const pb::ModelSignature& source, pb::Task& task) {
  for (const pb::Task& old : source.tasks()) {
    if (!is_quantity(task) || old.column() != task.column() || old.loss() != task.loss()) continue;
    task.set_prior(old.prior());
    task.set_scale(old.scale());
  }
}

void refuse_unsuitable_labels(const pb::ModelSignature& signature, const DataSettings& settings,
                              const SchemaNeeds& needs) {
  if (signature.funnel() &&
      (signature.tasks_size() < 2 || std::ranges::any_of(signature.tasks(), is_quantity)))
    throw bad_input("this model needs two or more labels of 0 or 1, as in --label click,buy");
  if (settings.keep_negatives < 1 && needs.sequences)
    throw bad_input(
        "data.keep_negatives would cut rows out of the sequences that this model reads");
  const char* user = needs.sequences               ? "a model of sequences"
                     : settings.keep_negatives < 1 ? "data.keep_negatives"
                     : settings.crosses.empty()    ? nullptr
                                                   : "data.crosses";
  if (user != nullptr && is_quantity(signature.tasks(0)))
    throw bad_input("{} needs a first label of 0 or 1, and {} is a quantity", user,
                    quoted_text(label_name(signature)));
}

Columns columns_for(const std::vector<DataFile>& files, DataSettings settings, const Preset& preset,
                    const SchemaNeeds& needs) {
  if (!needs.inherited) return declare_columns(files, settings, preset, needs.inspecting);
  if (needs.resumed) return resumed_columns(*needs.inherited);
  settings.lists.merge(find_new_lists(files, *needs.inherited, true));
  return inherit_columns(files, *needs.inherited, settings, preset);
}

}  // namespace

InferredSchema infer_schema(const std::vector<DataFile>& files, const DataSettings& settings,
                            const SchemaNeeds& needs) {
  const auto refuse = [&](std::string_view cause) {
    const std::string more = files.size() > 1 ? " and the other files" : "";
    throw bad_input("{}{}: {}",
                    files.empty() ? shown_name(settings.train[0]) : files[0].layout.path(), more,
                    cause);
  };
  if (files.empty()) refuse("no rows to train on");
  const Preset preset = find_preset(files[0], settings);
  const Columns columns = columns_for(files, settings, preset, needs);
  InferredSchema inferred{columns.signature, preset.name, columns.left_out};
  pb::ModelSignature& signature = inferred.signature;
  signature.set_plain_numbers(needs.plain_numbers);
  signature.set_unlabelled(needs.unlabelled || needs.inspecting);
  if (!needs.resumed) signature.set_funnel(needs.funnel);
  refuse_unsuitable_labels(signature, settings, needs);

  DatasetSample sample;
  sample.tasks.resize(signature.tasks_size());
  const bool count_all = needs.plain_numbers || needs.inspecting ||
                         settings.fill_numbers == DataSettings::Fill::kCommonest ||
                         settings.fill_categories == DataSettings::Fill::kCommonest;
  const auto undecided = [&](int f) { return columns.origins[f] == Columns::Origin::kUndecided; };
  for (int f = 0; f < signature.features_size(); ++f) {
    sample.features.emplace_back(signature.features(f), undecided(f), count_all);
  }
  // Until a column's kind is known, its decimal commas are read as a number's.
  pb::ModelSignature provisional = signature;
  for (int f = 0; f < signature.features_size(); ++f) {
    if (undecided(f)) provisional.mutable_features(f)->set_kind(std::string(kNumberKind.name));
  }
  const std::vector<pb::Layout> layouts = for_sampling(bind_columns(files, provisional, true));
  sample.read(layouts, signature);
  if (sample.rows == 0 || !needs.inspecting) {
    if (const std::string fault = sample.fault(signature, layouts[0].has_selection());
        !fault.empty())
      refuse(fault);
  }
  inferred.sample_digest = sample.digest;
  inferred.exact = sample.whole;
  inferred.uneven = sample.order.looks_uneven();
  inferred.form = describe_form(files[0]);
  inferred.bad_rows = sample.bad_rows;
  for (const DataFile& file : files) inferred.titles += file.titles;
  inferred.endless = std::ranges::any_of(
      files, [](const DataFile& file) { return has_piped_rest(file.layout.full_path()); });
  inferred.rows = std::round(sample.rows / sample.share);
  inferred.sampled_rows = sample.rows;
  inferred.bytes_per_row = sample.bytes / sample.rows;
  for (const LabelSample& task : sample.tasks) inferred.mean_labels.push_back(task.mean());
  inferred.click_rate = inferred.mean_labels[0];

  const double mean_weight = sample.weight / sample.rows;
  // A model that continues training keeps its mean row weight, since its optimizer state was
  // accumulated at that scale.
  const bool scaled = needs.inherited && !needs.inherited->weight().empty();
  if (!signature.weight().empty())
    signature.set_mean_weight(scaled ? needs.inherited->mean_weight() : mean_weight);
  for (int t = 0; t < signature.tasks_size(); ++t) {
    pb::Task& task = *signature.mutable_tasks(t);
    if (sample.tasks[t].labelled() > 0) sample.tasks[t].complete(task, mean_weight);
    if (needs.inherited) keep_units(*needs.inherited, task);
  }
  std::vector<CompletedFeature> features =
      complete_features(sample, columns, settings, needs, inferred);
  if (needs.inherited) order_like(*needs.inherited, features);
  std::vector<std::vector<std::string>> common;
  std::vector<const FeatureSample*> seen;
  signature.clear_features();
  for (CompletedFeature& each : features) {
    *signature.add_features() = std::move(each.feature);
    common.push_back(std::move(each.common_values));
    seen.push_back(each.seen);
  }
  if (!needs.resumed)
    inferred.hints = link_histories(
        seen, settings, settings.find_histories.value_or(needs.attends) && !needs.inherited,
        needs.inherited.value_or(pb::ModelSignature()), signature);
  for (const HistoryLink& link : history_links(signature)) {
    const std::string& name = signature.features(link.list).name();
    if (std::ranges::count(inferred.leaks, name) == 0 &&
        match_gives_label_away(seen, signature, link, sample.first_labels))
      inferred.leaks.push_back(name);
  }
  if (needs.inherited && !is_quantity(signature.tasks(0)))
    inherit_crosses(*needs.inherited, signature);
  for (const Kind* kind : kKinds) {
    if (kind->scan != nullptr && !needs.resumed && !needs.inspecting)
      kind->scan(bind_columns(files, signature, true), signature);
  }
  if (settings.keep_negatives < 1) signature.set_kept_negatives(settings.keep_negatives);
  if (needs.sequences) add_sequences(*needs.sequences, preset.sequence, needs.inherited, signature);
  inferred.watched = groups_of(signature, common);
  if (needs.resumed) signature = *needs.inherited;
  return inferred;
}

}  // namespace clickmill
