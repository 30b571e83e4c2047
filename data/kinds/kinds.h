// The kinds of feature. Each says all that is particular to it in one file of this folder: how a
// column is declared or recognised as that kind, how its cells become keys, and how it is
// described.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/data_settings.h"
#include "data/kinds/encoder.h"
#include "data/kinds/sampler.h"
#include "proto/chunk.pb.h"

namespace clickmill {

// Columns that one setting gives a kind.
struct Declaration {
  std::string setting;
  std::vector<std::string> columns;
  pb::Feature feature;
};

struct Kind {
  // What becomes of a comma in a cell, if the file has decimal commas.
  enum class Commas {
    kDecimal,  // 3,5 is read as 3.5.
    kWhole,    // 260,0 is read as 260, and other cells stay as they are.
    kKept,
  };

  std::string_view name;  // It is stored in models, and exported.
  // What `inspect` calls such a column, and its heading among the columns that `train` lists. Both
  // are empty for a kind that stands for no column of its own.
  std::string_view shown_as;
  std::string_view heading;
  std::string_view title = "{}";  // Of the feature in a report. {} is the column's name.
  Commas commas = Commas::kDecimal;
  bool has_column = true;
  bool numeric = false;             // As in pb::Feature.
  uint32_t max_length = 1;          // Likewise.
  uint64_t distinct = 0;            // How many values there are, if that is fixed.
  const Kind* companion = nullptr;  // A second feature that the same column gives.

  std::unique_ptr<Encoder> (*encoder)(const pb::Feature&) = nullptr;
  std::unique_ptr<Sampler> (*sampler)(const pb::Feature&) = make<Sampler, Sampler>;
  std::vector<Declaration> (*declarations)(const DataSettings&) = nullptr;
  // For a kind that needs a pass over all the training rows. It completes the features that
  // no earlier model has.
  void (*scan)(const std::vector<pb::Layout>& files, pb::ModelSignature&) = nullptr;

  template <class Base, class Own>
  static std::unique_ptr<Base> make(const pb::Feature& feature) {
    return std::make_unique<Own>(feature);
  }
};

extern const Kind kNumberKind, kCategoryKind, kTruthKind, kListKind, kWeekdayKind, kHourOfDayKind,
    kFrequencyKind, kPreviousLabelKind, kSizeKind, kVersionKind, kIdKind, kVectorKind;

// A column that no setting names is of the first kind that recognises it, or else a category.
inline constexpr std::array kKinds = {
    &kVersionKind, &kNumberKind,    &kCategoryKind,  &kTruthKind,         &kVectorKind, &kListKind,
    &kWeekdayKind, &kHourOfDayKind, &kFrequencyKind, &kPreviousLabelKind, &kSizeKind,   &kIdKind};

// Throws for a kind that a later release added.
const Kind& kind_of(const pb::Feature& feature);
// Gives `feature` the kind, and all that follows from it.
pb::Feature with_kind(const Kind& kind, pb::Feature feature = {});

// It borrows the feature.
inline std::unique_ptr<Encoder> encoder_of(const pb::Feature& feature) {
  return kind_of(feature).encoder(feature);
}

// The key that a sequence model's last feature has after a row with this label.
Key previous_label_key(const pb::Feature& feature, float label);

}  // namespace clickmill
