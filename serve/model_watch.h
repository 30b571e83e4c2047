#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "serve/served_model.h"

namespace clickmill {

// Watches a model folder, and holds the latest model there that could be opened. A request keeps
// the model that it began with.
class ModelWatch {
 public:
  // Throws if there is no model to start with. It borrows the counters.
  ModelWatch(Path folder, const ScoringResources& resources, Counters& counters);

  // Any thread may call this.
  std::shared_ptr<ServedModel> model() const;
  // Swaps in a new model, if there is one, and tells the user. One thread should call this often.
  void poll();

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
  // The last model that could not be opened, and when to retry it.
  std::string failed_stamp_;
  std::string failure_;
  Clock::time_point first_failed_;
  Clock::time_point retry_at_;
};

}  // namespace clickmill
