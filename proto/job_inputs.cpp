#include "proto/job_inputs.h"

#include <set>

#include "base/error.h"
#include "base/os/find_files.h"
#include "proto/setting_values.h"

namespace clickmill {
namespace {

uint64_t bytes_in(const Path& path) {
  std::error_code reported_by_the_reader;
  return std::filesystem::file_size(path, reported_by_the_reader);
}

}  // namespace

std::list<PipedInput> find_inputs(pb::Job& job, const std::function<void()>& while_waiting) {
  std::list<PipedInput> pipes;
  std::set<Path> piped;
  SettingValues settings = to_values(job.settings());
  for (const char* key : {"data.train", "data.valid", "data.test"}) {
    pb::Setting& input = *job.add_inputs();
    input.set_key(key);
    for (const Path& path : find_files(settings[key])) {
      if (is_pipe(path) && !piped.insert(path).second)
        throw bad_input("{}: a pipe can be given only once", path.string());
      input.add_items(readable_path(path, pipes, while_waiting));
      job.add_input_bytes(bytes_in(*input.items().rbegin()));
    }
  }
  return pipes;
}

SettingValues with_inputs(SettingValues settings, const pb::Job& job) {
  int index = 0;
  for (const auto& input : job.inputs()) {
    settings[input.key()].assign(input.items().begin(), input.items().end());
    for (const std::string& path : input.items()) {
      if (bytes_in(path) != job.input_bytes(index++) && job.restarted())
        throw bad_input("{}: the file changed while the job ran", path);
    }
  }
  return settings;
}

}  // namespace clickmill
