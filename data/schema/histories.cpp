#include "data/schema/histories.h"

#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "base/error.h"
#include "data/kinds/kinds.h"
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

void link_named(const DataSettings& settings, pb::ModelSignature& signature) {
  auto& features = *signature.mutable_features();
  const auto last_named = [&](const std::string& name) -> pb::Feature& {
    for (auto each = features.rbegin(); each != features.rend(); ++each) {
      if (!name.empty() && same_name(each->name(), name)) return *each;
    }
    throw bad_input("data.histories names {}, which is no column that the model reads",
                    quoted_text(name));
  };
  for (const auto& [list_name, candidate_name] : settings.histories) {
    pb::Feature& list = last_named(list_name);
    const pb::Feature& candidate = last_named(candidate_name);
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

// Lists are parallel if they hold different columns' values, and had as many items in every row.
void mark_parallel(const std::vector<const FeatureSample*>& seen, const std::vector<bool>& is_new,
                   pb::ModelSignature& signature) {
  const std::vector<HistoryLink> links = history_links(signature);
  for (size_t later = 0; later < links.size(); ++later) {
    pb::Feature& own = *signature.mutable_features(links[later].list);
    const uint64_t lengths = seen[links[later].list]->list_lengths();
    for (size_t earlier = 0;
         earlier < later && is_new[links[later].list] && own.parallel_to().empty(); ++earlier) {
      pb::Feature& other = *signature.mutable_features(links[earlier].list);
      if (lengths == 0 || seen[links[earlier].list]->list_lengths() != lengths ||
          other.history_of() == own.history_of())
        continue;
      if (other.parallel_to().empty()) other.set_parallel_to(other.name());
      own.set_parallel_to(other.parallel_to());
    }
  }
}

}  // namespace

std::vector<std::string> link_histories(const std::vector<const FeatureSample*>& seen,
                                        const DataSettings& settings, bool infer,
                                        pb::ModelSignature& signature) {
  constexpr double kMassForAHint = 0.5;
  std::vector<bool> is_new;
  for (const pb::Feature& feature : signature.features()) is_new.push_back(!is_history(feature));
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
  mark_parallel(seen, is_new, signature);
  return hints;
}

}  // namespace clickmill
