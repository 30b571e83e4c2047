#pragma once

#include <functional>
#include <string>
#include <vector>

#include "data/dataset/data_file.h"
#include "inference/context.h"
#include "inference/predictor.h"

namespace clickmill {

// Scores every pair of a user and an item, in this process. A row is a user's columns with an
// item's; a column that neither file has is missing. Each file's first column names its rows.
class Recommender {
 public:
  struct Choice {
    const std::string* item;
    float score;
  };
  using Use = std::function<void(const std::string& user, const std::vector<Choice>& best)>;

  // It borrows the signature. Items are held in memory, a repeated line once, and users are
  // streamed.
  Recommender(const pb::ModelSignature& signature, DataFile users, const DataFile& items);

  const std::vector<std::string>& missing_columns() const { return missing_; }

  // Calls `use` for each user in turn, with its best items for the task first. Ties go to the
  // earlier item.
  void recommend(Predictor& predictor, int task, size_t top, bool lowest, const Use& use) const;

 private:
  struct Named {
    Rows rows;
    std::vector<std::string> names;
  };

  void read(const DataFile& file, const std::function<void(Named&)>& after_block, Named& named,
            bool once_each = false) const;

  const pb::ModelSignature& signature_;
  DataFile users_;
  Named items_;
  std::optional<Context> context_;  // A user is the context of the items.
  std::vector<std::string> missing_;
};

}  // namespace clickmill
