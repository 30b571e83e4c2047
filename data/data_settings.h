#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/strings/str_split.h>

#include "base/settings/settings.h"

namespace clickmill {

struct DataSettings {
  enum class Fill { kNone, kCommonest, kMean, kZero };
  enum class Decimal { kPoint, kComma };
  enum class Dates { kDayFirst, kMonthFirst };

  std::vector<std::string> train;
  std::vector<std::string> valid;
  std::vector<std::string> test;
  std::string label;
  std::map<std::string, std::string> label_weights;
  std::vector<std::string> regression;
  std::map<std::string, std::string> losses;
  std::vector<std::string> columns;
  std::vector<std::string> ignore;
  std::vector<std::string> categories;
  std::vector<std::string> numbers;
  std::map<std::string, std::string> lists;
  std::map<std::string, std::string> histories;
  std::optional<bool> find_histories;
  int history_length = 100;
  std::vector<std::string> vectors;
  std::vector<std::string> hours;
  std::vector<std::string> times;
  std::vector<std::string> frequencies;
  std::vector<std::string> crosses;
  std::optional<bool> find_crosses;
  Fill fill_numbers = Fill::kNone;
  Fill fill_categories = Fill::kNone;
  std::optional<int> buckets;
  bool multiline = false;
  bool quotes = true;
  int64_t limit = 0;
  std::string weight;
  std::string group;
  std::string unique;
  bool presets = true;
  std::optional<bool> header;
  std::vector<std::string> names;
  std::optional<Decimal> decimal;
  std::optional<Dates> dates;
  int few_values = 50;
  int64_t max_bad_rows = 0;
  double keep_negatives = 1;

  // The columns in `label`, or else those in `regression`.
  std::vector<std::string> labels() const {
    if (label.empty()) return regression;
    std::vector<std::string> all = absl::StrSplit(label, ',', absl::SkipWhitespace());
    for (std::string& name : all) absl::StripAsciiWhitespace(&name);
    return all;
  }

  void declare(Settings& settings) {
    settings
        .add("data.train", train,
             "Files, folders or wildcards to train on, or - for standard input.")
        .mark(kMayChangeOnResume | kFixedInStudy | kNotInherited);
    settings.add("data.valid", valid, "Files that are scored after each epoch, to stop early.")
        .mark(kMayChangeOnResume | kFixedInStudy | kNotInherited);
    settings.add("data.test", test, "Files that are scored once, by the model that is kept.")
        .mark(kMayChangeOnResume | kMaySetForScoring | kNotTakenFromModel | kNotInherited |
              kFixedInStudy);
    settings
        .add("data.label", label,
             "The column to predict, or several with commas between them. If empty, a preset's, or "
             "the one named label, click or "
             "clicked.")
        .mark(kFixedInStudy);
    settings
        .add("data.label_weights", label_weights,
             "Labels whose loss does not count once, each with its weight.")
        .mark(kFixedInStudy);
    settings.add("data.regression", regression, "Labels that are quantities, such as a watch time.")
        .mark(kFixedInStudy);
    settings
        .add("data.losses", losses,
             "The loss of each of those: `squared`, which is the default, `huber` or `poisson`.")
        .mark(kFixedInStudy);
    settings.add("data.columns", columns,
                 "If not empty, the only columns to read, beside those that other settings name.");
    settings.add("data.ignore", ignore, "Columns to leave out.");
    settings.add("data.categories", categories,
                 "Columns whose values are names, even if they look like numbers.");
    settings.add("data.numbers", numbers, "Columns whose values are quantities.");
    settings.add("data.lists", lists, "Columns that hold lists, each with its separator.")
        .mark(kMaySetForScoring);
    settings.add(
        "data.histories", histories,
        "Lists that hold another column's earlier values, the latest last, each with that column.");
    settings.add("data.find_histories", find_histories,
                 "Whether to take other lists for histories where their values show it: yes for a "
                 "model that attends to them.");
    settings.add("data.history_length", history_length, {2, 100'000},
                 "How many of a history's latest items are kept.");
    settings.add("data.vectors", vectors,
                 "Columns whose cells are vectors of numbers, all of one length.");
    settings.add("data.hours", hours, "Columns of YYMMDDHH, each read as a weekday and an hour.");
    settings.add("data.times", times,
                 "Columns of dates or Unix times, each read as a weekday and an hour in UTC.");
    settings.add_choice("data.dates", dates, {"day-first", "month-first"},
                        "How to read 04/03/2024: as the column's other dates show.");
    settings.add("data.frequencies", frequencies,
                 "Columns in which a value is replaced by how often the training rows have it.");
    settings
        .add("data.crosses", crosses,
             "Pairs of columns, such as `user*item`, or single ones. The tower is told how often "
             "earlier "
             "rows had the same values, and how many of them were clicks.")
        .mark(kPartOfSchema);
    settings
        .add("data.find_crosses", find_crosses,
             "Whether to add the crosses that help on held-out rows: yes if no model is named.")
        .mark(kPartOfSchema);
    settings.add("data.few_values", few_values, {0, 1e9},
                 "A model and its report name the commonest values only of columns that have at "
                 "most this many.");
    settings.add("data.weight", weight, "The column that says how much each row counts.")
        .mark(kFixedInStudy);
    settings.add("data.group", group, "A column, such as a user, for per-group AUC.")
        .mark(kMayChangeOnResume | kMaySetForScoring | kNotTakenFromModel | kNotInherited |
              kFixedInStudy);
    settings
        .add("data.unique", unique,
             "A column that names a row. Of the rows that share a value, only the first is "
             "trained on or evaluated.")
        .mark(kFixedInStudy);
    settings.add("data.presets", presets,
                 "Whether Criteo, Avazu, ASSISTments and Alimama logs are recognised.");
    settings
        .add_choice("data.fill_numbers", fill_numbers, {"none", "commonest", "mean", "zero"},
                    "What a missing number is read as. With `none` it is a value of its own.")
        .mark(kPartOfSchema);
    settings
        .add_choice("data.fill_categories", fill_categories, {"none", "commonest"},
                    "The same for a missing category.")
        .mark(kPartOfSchema);
    settings
        .add("data.buckets", buckets, {2, 4096},
             "How many buckets of equal frequency a number falls into, at most: from 8 to 128, "
             "as the log grows.")
        .mark(kPartOfSchema);
    settings
        .add("data.limit", limit, {0, 1e15},
             "Use only this many rows from the start of `data.train`; 0 for all.")
        .mark(kFixedInStudy | kNotInherited);
    settings.add(
        "data.keep_negatives", keep_negatives, {1e-6, 1},
        "The share of the non-clicks to train on. Predictions are still true probabilities.");
    settings
        .add("data.quotes", quotes,
             "Whether a cell may be in double quotes. If not, a quote is plain text.")
        .mark(kMaySetForScoring);
    settings
        .add("data.header", header,
             "Whether a file's first line names its columns: if it looks so.")
        .mark(kMaySetForScoring | kNotTakenFromModel | kNotInherited);
    settings.add("data.names", names, "The columns of files that have no header.")
        .mark(kMaySetForScoring);
    settings
        .add_choice("data.decimal", decimal, {"point", "comma"},
                    "The decimal mark: a comma in a file of semicolons whose first rows show one.")
        .mark(kMaySetForScoring | kNotTakenFromModel | kNotInherited);
    settings
        .add("data.multiline", multiline,
             "Read plain files in order. Only a large one needs it, whose quoted cells hold "
             "lines that look like rows.")
        .mark(kMaySetForScoring | kNotTakenFromModel | kNotInherited);
    settings
        .add("data.max_bad_rows", max_bad_rows, {0, 1e8},
             "How many rows that cannot be read a pass may skip. `predict` writes nan for each.")
        .mark(kMayChangeOnResume | kMaySetForScoring | kNotTakenFromModel | kNotInherited);
  }
};

// A model's settings, less those that were only about the files that it was trained on.
inline SettingValues for_other_files(SettingValues of_model) {
  DataSettings data;
  Settings settings;
  data.declare(settings);
  for (const std::string& key : settings.keys_with(kNotTakenFromModel)) of_model.erase(key);
  return of_model;
}

struct SplitSettings {
  enum class By { kRandom, kPosition, kColumn };

  std::optional<By> by;
  std::optional<double> valid;
  std::optional<double> test;
  int64_t seed = 1;
  std::string column;
  std::string valid_from;
  std::string test_from;
  std::string until;

  void declare(Settings& settings) {
    settings.add_choice(
        "split.by", by, {"random", "position", "column"},
        "How to take validation and test rows out of `data.train`: by `split.column` "
        "if that is set, at random if a share is, and otherwise not at all.");
    settings.add(
        "split.valid", valid, {0, 1},
        "The share for validation. If neither share is set, each part that has no files gets 0.1.");
    settings.add("split.test", test, {0, 1}, "The share for the test. By position it is the last.");
    settings.add("split.seed", seed, {0, 0x1p53 - 1}, "Picks the rows of a random split.");
    settings.add("split.column", column,
                 "A column whose values are in order, such as a day or a time.");
    settings.add("split.valid_from", valid_from, "Its first value that is for validation.");
    settings.add("split.test_from", test_from,
                 "Its first value that is for the test. If the two are equal, those rows are "
                 "halved at random.");
    settings.add("split.until", until, "Its first value that is not used at all.");
    settings.mark_section("split", kFixedInStudy | kNotInherited);
  }

  bool names_column() const { return !(column + valid_from + test_from + until).empty(); }
  bool is_set() const { return by || valid || test || names_column(); }
};

struct SequenceSettings {
  std::vector<std::string> key;
  std::string time;
  int window = 100;

  void declare(Settings& settings) {
    settings.add("sequence.key", key,
                 "For `gru` and `rnn`, the columns whose values make a sequence, such as a user. "
                 "Without any, or a preset's, the log is one sequence.");
    settings.add("sequence.time", time,
                 "The column that orders a sequence: numbers, or dates that start with the year. "
                 "Without it, and for ties, the order is the files'.");
    settings.add("sequence.window", window, {1, 10'000}, "How many rows share a state.");
  }
};

}  // namespace clickmill
