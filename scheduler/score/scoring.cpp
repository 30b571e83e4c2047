#include <unistd.h>

#include "data/dataset/data_file.h"
#include "data/kinds/value_groups.h"
#include "data/schema/new_lists.h"
#include "data/split/row_sets.h"
#include "inference/sample_scorer.h"
#include "metrics/column_shares.h"
#include "proto/job_inputs.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "scheduler/score/scoring_passes.h"
#include "scheduler/tasks.h"
#include "store/manifest.h"

namespace clickmill {

namespace {

void set_separator(const std::string& name, const std::string& separator,
                   pb::ModelSignature& signature) {
  for (pb::Feature& feature : *signature.mutable_features()) {
    if (!is_list(feature) || !same_name(feature.name(), name)) continue;
    if (separator != feature.list_separator()) feature.clear_several_separators();
    return feature.set_list_separator(separator);
  }
  throw bad_input("data.lists names {}, which the model does not read as a list",
                  quoted_text(name));
}

}  // namespace

pb::Outcome run_scoring(const pb::Job& job, Members& members, RunLog& log) {
  const pb::Manifest manifest = read_manifest(job.model_folder());
  if (job.task() == pb::Job::PREDICT &&
      manifest.signature().tasks_size() != std::max(1, job.prediction_names_size()))
    throw failure("{}: the model was replaced as the job began; run it again", job.model_folder());
  SettingValues settings = to_values(job.settings());
  pb::ModelSignature signature = manifest.signature();
  const auto own = read_settings<DataSettings>(settings);
  for (const auto& [name, separator] : own.lists) set_separator(name, separator, signature);
  settings.merge(for_other_files(to_values(manifest.settings())));  // The job's own settings win.
  const auto data = read_settings<DataSettings>(with_inputs(settings, job));
  const bool evaluates = job.task() == pb::Job::EVAL;
  const std::vector<DataFile> files = open_data_files(data.test, data, signature);
  for (const DataFile& file : files) {
    if (file.titles > 0)
      log.say(fmt::format("{}: passed over {}", file.layout.path(),
                          count_of(file.titles, "title line")));
  }
  read_new_lists(files, evaluates, signature);
  const DataFile* trained_on =
      evaluates ? first_overlapping(files, manifest.trained_on()) : nullptr;
  if (trained_on != nullptr)
    log.say(trained_on->layout.path() +
            " has rows that the model was trained on, so its scores flatter it");
  Dataset rows =
      Dataset::for_scoring(bind_columns(files, signature, evaluates, evaluates ? data.group : "",
                                        {job.keep().begin(), job.keep().end()}),
                           signature, evaluates, "");
  rows.read_in_stretches(job.private_folder());

  if (evaluates) rows.say_repeats(log);
  pb::WorkerSetup setup;
  *setup.mutable_settings() = to_messages(settings);
  *setup.mutable_signature() = signature;
  if (job.profiled())
    *setup.mutable_watched() = manifest.has_watched() ? manifest.watched() : groups_of(signature);
  rows.list_files(setup);

  pb::Outcome outcome;
  PredictionWriter out(job, File(::dup(STDOUT_FILENO), "the predictions"));
  int rollbacks = 0;
  run_attempts(members, log, job, setup, rollbacks, [&](Cluster& cluster) {
    cluster.load(manifest, /*only_scoring=*/true);
    if (evaluates) {
      *outcome.mutable_test() = evaluate(cluster, rows, "scoring", log);
      return;
    }
    for (const ColumnShares& column :
         column_shares(predict(cluster, rows, out, log), manifest.training_columns())) {
      if (column.changed()) log.say(describe(column));
    }
  });
  *outcome.mutable_training_columns() = manifest.training_columns();
  if (job.importance_rows() > 0) {
    pb::Manifest as_read = manifest;
    *as_read.mutable_signature() = signature;
    SampleScorer(job.model_folder(), as_read)
        .add_importance(rows.sample(signature, static_cast<int64_t>(job.importance_rows())),
                        *outcome.mutable_test());
  }
  if (out.changed_cells() > 0) {
    log.say(count_of(out.changed_cells(), "cell") +
            " that a spreadsheet would run got an apostrophe in front; for a join, add --verbatim");
  }
  return outcome;
}

}  // namespace clickmill
