#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/settings.h"

namespace clickmill {

struct DataSettings {
  std::vector<std::string> train;
  std::vector<std::string> valid;
  std::vector<std::string> test;
  std::string label;
  std::vector<std::string> ignore;
  std::vector<std::string> categories;
  std::vector<std::string> numbers;
  std::map<std::string, std::string> lists;
  int buckets = 32;
  bool multiline = false;

  void declare(Settings& settings) {
    settings.add("data.train", train, "Files to train on; wildcards are expanded.");
    settings.add("data.valid", valid, "Files that are scored after each epoch, to stop early.");
    settings.add("data.test", test, "Files that are scored once, by the model that is kept.");
    settings.add("data.label", label,
                 "The column to predict. If empty, the one named label, click or clicked.");
    settings.add("data.ignore", ignore, "Columns to leave out.");
    settings.add("data.categories", categories,
                 "Columns whose values are names, even if they look like numbers.");
    settings.add("data.numbers", numbers, "Columns whose values are quantities.");
    settings.add("data.lists", lists, "Columns that hold lists, each with its separator.");
    settings.add("data.buckets", buckets, {2, 4096},
                 "How many buckets of equal frequency a number falls into, at most.");
    settings.add("data.multiline", multiline,
                 "Whether quoted cells hold line breaks. Only a large, uncompressed file whose "
                 "first rows have none needs it.");
  }
};

}  // namespace clickmill
