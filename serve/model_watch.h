#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "serve/served_model.h"

namespace clickmill {

// The latest model of a folder that could be opened. A request keeps the one that it began with.
class ModelWatch {
 public:
  // Throws if there is no model to start with. It borrows the counters.
  ModelWatch(Path folder, const ScoringResources& resources, Counters& counters);

  // For any thread.
  std::shared_ptr<ServedModel> model() const;
  // Takes a new model into use, if there is one, and tells the user. One thread calls it, often.
  void look();

 private:
  std::string stamp() const;
  std::shared_ptr<ServedModel> open() const;

  Path folder_;
  ScoringResources resources_;
  Counters& counters_;
  std::string served_stamp_;
  mutable std::mutex mutex_;
  std::shared_ptr<ServedModel> model_;
  std::vector<std::shared_ptr<ServedModel>> retired_;
  // Of a model that could not be opened.
  std::string failed_stamp_;
  std::string failure_;
  Clock::time_point first_failed_;
  Clock::time_point retry_at_;
};

}  // namespace clickmill
