#include "proto/job_inputs.h"

#include <set>

#include "base/error.h"
#include "base/os/file_digest.h"
#include "base/os/find_files.h"
#include "proto/setting_values.h"

namespace clickmill {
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
      job.add_input_stamps(stamp_of(*input.items().rbegin()));
    }
  }
  return pipes;
}

SettingValues with_inputs(SettingValues settings, const pb::Job& job) {
  for (const auto& input : job.inputs())
    settings[input.key()].assign(input.items().begin(), input.items().end());
  return settings;
}

void require_unchanged_inputs(const pb::Job& job) {
  int index = 0;
  for (const auto& input : job.inputs()) {
    for (const std::string& path : input.items()) {
      if (stamp_of(path) == job.input_stamps(index++) || is_kept_pipe(path)) continue;
      throw bad_input("{}: the file changed while the job ran; give a copy that nothing writes to",
                      path);
    }
  }
}

}  // namespace clickmill
