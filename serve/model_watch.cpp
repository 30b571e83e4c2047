#include "serve/model_watch.h"

#include <malloc.h>
#include <sys/stat.h>

#include "store/manifest.h"

namespace clickmill {

ModelWatch::ModelWatch(Path folder, const ScoringResources& resources, Counters& counters)
    : folder_(std::move(folder)),
      resources_(resources),
      counters_(counters),
      served_stamp_(stamp()),
      model_(open()) {}

std::shared_ptr<ServedModel> ModelWatch::model() const {
  const std::lock_guard lock(mutex_);
  return model_;
}

std::shared_ptr<ServedModel> ModelWatch::open() const {
  return std::make_shared<ServedModel>(folder_, resources_, counters_);
}

// The stamp changes when the manifest is replaced, or a symbolic link on the path to it is.
std::string ModelWatch::stamp() const {
  struct stat file {};
  if (::stat((folder_ / kManifestName).c_str(), &file) != 0) return "";
  return fmt::format("{} {} {} {} {}", file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec,
                     file.st_mtim.tv_nsec);
}

void ModelWatch::poll() {
  // Retired models are freed here, so that the last request to use one does not pay for that.
  if (std::erase_if(retired_, [](const auto& model) { return model.use_count() == 1; }) > 0)
    ::malloc_trim(0);
  for (const auto& retired : retired_) retired->guard().let_writers_in();
  model_->guard().let_writers_in();
  const std::string found = stamp();
  const Clock::time_point now = Clock::now();
  if (found.empty() || found == served_stamp_ || (found == failed_stamp_ && now < retry_at_))
    return;
  try {
    std::shared_ptr<ServedModel> fresh = open();
    {
      const std::lock_guard lock(mutex_);
      retired_.push_back(std::exchange(model_, fresh));
    }
    served_stamp_ = found;
    failure_.clear();
    ++counters_.swaps;
    tell_user(fmt::format("now serving {} from {}\n", fresh->name(),
                          printable((folder_ / fresh->manifest().checkpoint()).string())));
  } catch (const std::exception& error) {
    // The model's files may still be arriving, so it is retried with a growing delay.
    if (std::exchange(failed_stamp_, found) != found) first_failed_ = now;
    retry_at_ =
        Clock::now() + std::min<Clock::duration>(now - first_failed_, std::chrono::minutes(1));
    ++counters_.failed_swaps;
    if (std::exchange(failure_, error.what()) != error.what())
      tell_user(fmt::format("still serving the old model: {}\n", printable(failure_)));
  }
}

}  // namespace clickmill
