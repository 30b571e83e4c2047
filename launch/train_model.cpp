#include "launch/train_model.h"

#include <chrono>
#include <csignal>

#include "base/error.h"
#include "launch/init_from.h"
#include "models/catalog.h"
#include "proto/setting_values.h"
#include "report/report_file.h"

namespace clickmill {

pb::Outcome train_model(World& world, const Interrupts& interrupts, JobSettings settings,
                        const Path& out, Existing existing, bool in_study) {
  const auto start = std::chrono::steady_clock::now();
  std::signal(SIGPIPE, SIG_IGN);  // Training goes on if nobody reads its progress any more.
  const bool unnamed = settings.model.name.empty();
  if (!settings.train.init_from.empty()) {
    inherit_settings(settings);
  } else if (unnamed) {
    settings.model.name = kRecommendedModel;
    settings.data.find_crosses = settings.data.find_crosses.value_or(true);
  }
  complete_settings(settings.model);
  if (settings.data.train.empty()) throw bad_input("data.train is empty; give files with --data");
  if (!settings.cluster.by_hand) world.require_one_job();
  ModelFolder folder(out, existing);

  pb::Job job;
  job.set_task(pb::Job::TRAIN);
  job.set_in_study(in_study);
  job.set_may_hold_out(unnamed && settings.train.init_from.empty());
  job.set_resume(existing == Existing::kResume);
  *job.mutable_settings() = to_messages(settings.all().values());
  *job.mutable_default_settings() = to_messages(JobSettings().all().values());
  for (const std::string& key : settings.all().keys_with(kMayChangeOnResume))
    job.add_may_change_on_resume(key);
  job.set_model_folder(out);
  const Model::Input input = find_model(settings.model.name).input;
  job.set_sequences(input == Model::Input::kSequences);
  job.set_plain_numbers(reads_plain_numbers(settings.model));
  job.set_unlabelled(input == Model::Input::kColumns);
  job.set_terminal(progress_on_terminal(world));
  pb::Outcome outcome = run_job(world, interrupts, job, settings.cluster);

  pb::Manifest manifest = outcome.model();
  Settings saved = settings.of_model();
  saved.load(to_values(manifest.settings()));  // With what the scheduler chose.
  *manifest.mutable_settings() = to_messages(saved.values());
  interrupts.check();
  folder.publish(manifest, saved.to_toml());
  leave_report(out,
               [&] { return report_page({reported(name_of_model(out, manifest), manifest)}); });
  outcome.set_seconds(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return outcome;
}

}  // namespace clickmill
