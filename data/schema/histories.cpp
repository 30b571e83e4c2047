#include "data/schema/histories.h"

#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "base/error.h"
#include "data/kinds/kinds.h"
#include "data/labels/leaks.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

bool may_be_candidate(const pb::Feature& feature) {
  return &kind_of(feature) == &kCategoryKind || &kind_of(feature) == &kIdKind;
}

// The history takes all that makes the candidate's keys.
void link(const pb::Feature& candidate, int length, pb::Feature& list) {
  const float missing = list.form().missing();
  list.clear_form();
  if (candidate.has_form()) {
    *list.mutable_form() = candidate.form();
    // The two must agree on whether the column was ever filled; see oov_key().
    if (candidate.form().missing() < 1) list.mutable_form()->set_missing(std::min(missing, 0.999F));
  }
  list.set_history_of(candidate.name());
  list.set_seed(candidate.seed());
  list.set_table(candidate.table());
  list.set_max_length(length);
}

// Where a column gives two features, the last is the finer.
pb::Feature* last_named(const std::string& name, pb::ModelSignature& signature) {
  pb::Feature* last = nullptr;
  for (pb::Feature& each : *signature.mutable_features()) {
    if (!name.empty() && same_name(each.name(), name)) last = &each;
  }
  return last;
}

void link_named(const DataSettings& settings, pb::ModelSignature& signature) {
  const auto required = [&](const std::string& name) -> pb::Feature& {
    if (pb::Feature* feature = last_named(name, signature)) return *feature;
    throw bad_input("data.histories names {}, which is no column that the model reads",
                    quoted_text(name));
  };
  for (const auto& [list_name, candidate_name] : settings.histories) {
    pb::Feature& list = required(list_name);
    const pb::Feature& candidate = required(candidate_name);
    if (!is_list(list))
      throw bad_input(
          "data.histories names {}, which is not read as a list; give its separator in data.lists",
          quoted_text(list_name));
    if (!may_be_candidate(candidate)) {
      throw bad_input(
          "data.histories says that {} holds values of {}, which is not read as single names; put "
          "it in data.categories",
          quoted_text(list_name), quoted_text(candidate_name));
    }
    link(candidate, settings.history_length, list);
  }
}

// How much two distributions have in common, from 0 to 1.
double shared_mass(const FeatureSample::Shares& a, const FeatureSample::Shares& b) {
  std::vector<double> parts;
  for (const auto& [value, share] : a) {
    if (const auto found = b.find(value); found != b.end())
      parts.push_back(std::min(share, found->second));
  }
  std::ranges::sort(parts);  // A hash table's order changes from run to run.
  return std::accumulate(parts.begin(), parts.end(), 0.0);
}

bool is_named_as_history(const std::string& name) {
  const std::string lower = absl::AsciiStrToLower(name);
  return std::ranges::any_of(std::array{"hist", "recent", "last", "seq", "past", "prev", "clicked",
                                        "viewed", "watched", "bought"},
                             [&](const char* word) { return absl::StrContains(lower, word); });
}

struct Match {
  int candidate = -1;
  double mass = 0;
  bool certain = false;
};

// Columns that number their values from 0 overlap by chance, so among numbers the list's name must
// suggest a link too.
Match best_match(int list, const std::vector<const FeatureSample*>& seen,
                 const pb::ModelSignature& signature) {
  constexpr size_t kFewestValues = 8;
  constexpr double kLeastMass = 0.1;
  const pb::Feature& own = signature.features(list);
  const FeatureSample::Shares items = seen[list]->shares(own);
  const auto is_number = [](const auto& item) { return parse_number(item.first).has_value(); };
  const bool numbers = 2 * std::ranges::count_if(items, is_number) > std::ssize(items);
  Match best;
  double best_score = 0;
  for (int f = 0; f < signature.features_size() && items.size() >= kFewestValues; ++f) {
    const pb::Feature& candidate = signature.features(f);
    if (!may_be_candidate(candidate)) continue;
    const double mass = shared_mass(seen[f]->shares(candidate), items);
    const bool namesake = absl::StrContains(absl::AsciiStrToLower(own.name()),
                                            absl::AsciiStrToLower(candidate.name()));
    const double score = namesake ? 2 * mass : mass;
    if (mass < kLeastMass || score <= best_score) continue;
    best_score = score;
    best = {f, mass, !numbers || namesake || is_named_as_history(own.name())};
  }
  return best;
}

// The share of the rows in which two lists differ in length, among those where both have items. It
// is 1 if neither ever has several.
double mismatched_share(const std::vector<std::vector<Key>>& a,
                        const std::vector<std::vector<Key>>& b) {
  double both = 0;
  double mismatched = 0;
  bool several = false;
  for (size_t row = 0; row < a.size(); ++row) {
    if (a[row].empty() || b[row].empty()) continue;
    both += 1;
    mismatched += a[row].size() != b[row].size() ? 1 : 0;
    several = several || a[row].size() > 1;
  }
  return several ? mismatched / both : 1;
}

// Lists are parallel if they hold different columns' values, and have as many items in each row.
void mark_parallel(const std::vector<const FeatureSample*>& seen, const std::vector<bool>& is_new,
                   pb::ModelSignature& signature, std::vector<std::string>& hints) {
  constexpr double kNearly = 0.1;
  const auto items_with_gaps = [&](int list) {
    pb::Feature as_parallel = signature.features(list);
    as_parallel.set_parallel_to(as_parallel.name());
    return seen[list]->first_keys(as_parallel);
  };
  const std::vector<HistoryLink> links = history_links(signature);
  for (size_t later = 0; later < links.size(); ++later) {
    pb::Feature& own = *signature.mutable_features(links[later].list);
    for (size_t earlier = 0; earlier < later && own.parallel_to().empty(); ++earlier) {
      pb::Feature& other = *signature.mutable_features(links[earlier].list);
      if (other.history_of() == own.history_of() ||
          !(is_new[links[later].list] || is_new[links[earlier].list]))
        continue;
      const double share = mismatched_share(items_with_gaps(links[earlier].list),
                                            items_with_gaps(links[later].list));
      if (share > 0 && share < kNearly) {
        hints.push_back(fmt::format(
            "{} and {} differ in length in {:.2g}% of the rows, so their items are not paired",
            other.name(), own.name(), 100 * share));
      }
      if (share > 0) continue;
      if (other.parallel_to().empty()) other.set_parallel_to(other.name());
      own.set_parallel_to(other.parallel_to());
    }
  }
}

// A history whose candidate is gone waits for it to come back. One whose candidate is no longer
// read as names becomes a plain list.
void link_as_in(const pb::ModelSignature& source, int length, pb::ModelSignature& signature) {
  for (const pb::Feature& old : source.features()) {
    pb::Feature* list = is_history(old) ? last_named(old.name(), signature) : nullptr;
    const pb::Feature* candidate = last_named(old.history_of(), signature);
    if (list == nullptr || candidate == nullptr || !is_list(*list)) continue;
    if (may_be_candidate(*candidate)) {
      link(*candidate, length, *list);
      continue;
    }
    list->clear_history_of();
    list->clear_parallel_to();
    list->set_max_length(kListKind.max_length);
  }
}

}  // namespace

std::vector<std::string> link_histories(const std::vector<const FeatureSample*>& seen,
                                        const DataSettings& settings, bool infer,
                                        const pb::ModelSignature& source,
                                        pb::ModelSignature& signature) {
  constexpr double kMassForAHint = 0.5;
  std::vector<bool> is_new;
  for (const pb::Feature& feature : signature.features()) is_new.push_back(!is_history(feature));
  link_as_in(source, settings.history_length, signature);
  link_named(settings, signature);
  std::vector<std::string> hints;
  for (int f = 0; infer && f < signature.features_size(); ++f) {
    pb::Feature& list = *signature.mutable_features(f);
    if (!is_list(list) || is_history(list)) continue;
    const auto [candidate, mass, certain] = best_match(f, seen, signature);
    if (certain) {
      link(signature.features(candidate), settings.history_length, list);
    } else if (mass >= kMassForAHint) {
      hints.push_back(fmt::format("if {0} holds earlier values of {1}, set data.histories.{0}={1}",
                                  list.name(), signature.features(candidate).name()));
    }
  }
  mark_parallel(seen, is_new, signature, hints);
  return hints;
}

bool match_gives_label_away(const std::vector<const FeatureSample*>& seen,
                            const pb::ModelSignature& signature, const HistoryLink& link,
                            std::span<const float> labels) {
  const auto lists = seen[link.list]->first_keys(signature.features(link.list));
  const auto candidates = seen[link.candidate]->first_keys(signature.features(link.candidate));
  std::vector<LabelCounts> by_match(2);
  LabelCounts total{};
  for (size_t row = 0; row < labels.size(); ++row) {
    if (std::isnan(labels[row]) || candidates[row].empty()) continue;
    const int label = labels[row] > 0 ? 1 : 0;
    ++by_match[std::ranges::count(lists[row], candidates[row][0]) > 0 ? 1 : 0][label];
    ++total[label];
  }
  return gives_label_away(by_match, total);
}

}  // namespace clickmill
