#include "scheduler/train/resuming.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/os/file_digest.h"
#include "proto/setting_values.h"
#include "store/extents.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

Error cannot_resume(const pb::Job& job, const std::string& how) {
  return bad_input(
      "{}: cannot resume, since {}; --overwrite starts again, and --init-from starts from a "
      "finished model",
      job.model_folder(), how);
}

// Files of other sizes may be the same rows in another format. Format 2 has no digests.
bool may_be_the_same(const pb::FilesDigest& then, const pb::FilesDigest& now) {
  return then.sizes() == 0 || (then.sizes() == now.sizes() ? then.bytes() == now.bytes()
                                                           : then.sample() == now.sample());
}

}  // namespace

// A restarted scheduler takes only its own job's, since --overwrite may have left an older one.
std::optional<pb::Manifest> find_checkpoint(const pb::Job& job) {
  const Path folder = job.model_folder();
  if ((job.resume() || job.restarted()) && std::filesystem::exists(folder / kResumeName)) {
    try {
      pb::Manifest last = read_manifest(folder, kResumeName);
      if (job.resume() || last.trainer_state().job() == job.id()) return last;
    } catch (const Error&) {
      if (job.resume()) throw;
    }
  }
  if (!job.resume() || !std::filesystem::exists(folder / kManifestName)) return std::nullopt;
  pb::Manifest model = read_trainable_manifest(folder);
  if (!model.has_trainer_state()) {
    model.mutable_trainer_state()->set_epochs(model.epochs());
    model.mutable_trainer_state()->set_rows(model.rows());
    model.mutable_trainer_state()->set_unscored(true);
  }
  if (model.trainer_state().has_valid()) {
    pb::Manifest best = model;
    best.clear_trainer_state();
    *model.mutable_trainer_state()->mutable_best() = std::move(best);
  }
  return model;
}

pb::FilesDigest files_digest(const std::vector<DataFile>& files, uint64_t of_sample) {
  constexpr uint64_t kMostBytes = 32 << 20;
  pb::FilesDigest digest;
  digest.set_sample(of_sample);
  for (const DataFile& file : files) {  // Sums, since the files' order does not matter.
    digest.set_sizes(digest.sizes() + hash_of(file.layout.stored_bytes()));
    digest.set_bytes(digest.bytes() +
                     digest_of(file.layout.full_path(), kMostBytes / files.size()));
  }
  return digest;
}

void check_resumed_settings(const pb::Job& job, const pb::Manifest& resumed, SettingValues ours) {
  SettingValues theirs = to_values(resumed.settings());
  SettingValues defaults = to_values(job.default_settings());
  theirs.merge(defaults);  // For those that an earlier version lacked.
  // Another model differs in many settings, of which its name says the most.
  for (const SettingValues& each : {SettingValues{{"model.name", {}}}, ours, theirs}) {
    for (const auto& [key, items] : each) {
      if (std::ranges::count(job.may_change_on_resume(), key) > 0 || ours[key] == theirs[key])
        continue;
      throw cannot_resume(job, fmt::format("{} was {} and is now {}", key,
                                           setting_text(theirs[key]), setting_text(ours[key])));
    }
  }
}

void adapt_to_parquet(const Split& files, double rows, uint64_t valid_fingerprint,
                      pb::Manifest& resumed) {
  pb::TrainerState& state = *resumed.mutable_trainer_state();
  if (has_parquet(files.valid)) state.set_valid_fingerprint(valid_fingerprint);
  if (!has_parquet(files.train) || !has_fingerprint(files.train, rows, resumed.data_fingerprint()))
    return;
  resumed.set_data_fingerprint(fingerprint_of(files.train, rows));
  if (files.train[0].layout.streamed()) state.clear_cursor();
}

void check_resumed_files(const pb::Job& job, const pb::Manifest& resumed, const pb::Manifest& now,
                         uint64_t files_fingerprint, uint64_t valid_fingerprint) {
  const pb::TrainerState& state = resumed.trainer_state();
  if (resumed.data_fingerprint() != now.data_fingerprint() ||
      !may_be_the_same(resumed.training_files(), now.training_files()) ||
      (state.has_cursor() && state.cursor().files() != files_fingerprint)) {
    throw cannot_resume(job, "the training files are not the same");
  }
  if (state.has_valid() && (state.valid_fingerprint() != valid_fingerprint ||
                            !may_be_the_same(resumed.validation_files(), now.validation_files())))
    throw cannot_resume(job, "the validation rows are not the same");
  // No member reads this one, and it may yet become the model.
  if (state.has_best() && state.best().checkpoint() != resumed.checkpoint())
    Checkpoint(job.model_folder(), state.best()).verify();
}

}  // namespace clickmill
