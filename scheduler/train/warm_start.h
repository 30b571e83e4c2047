// How a job stands to the model that --init-from names, its source.
#pragma once

#include <string>
#include <vector>

#include "base/settings/settings.h"
#include "data/encode/rows.h"
#include "data/split/split.h"
#include "proto/model.pb.h"

namespace clickmill {

// For each field of a tower, its features and then its crosses: the source's, or -1 if it is new.
std::vector<int> source_fields(const pb::ModelSignature& source, const pb::ModelSignature& own);

// The columns that `a` reads and `b` does not.
std::vector<std::string> columns_only_in(const pb::ModelSignature& a, const pb::ModelSignature& b);

// About `count` rows of some files, as the source reads them, with a column that they lack as
// missing. Nothing if it cannot read them. `own` is the signature of the job, whose weights they
// have.
std::optional<Rows> sample_for_source(const pb::ModelSignature& source,
                                      const pb::ModelSignature& own, std::vector<DataFile> files,
                                      int64_t count, const Path& scratch);

// Throws if `files`, the job's "test" or "validation" `part`, have rows that its source was trained
// on.
void refuse_trained_rows(const std::vector<DataFile>& files, const char* part,
                         const pb::Manifest& source, const std::string& folder,
                         const pb::ModelSignature& own, const Path& scratch);

// A model of format 1 or 2 does not say which rows it was trained on. But if it had these same
// files, its settings do, and this notes them in `source`.
void recover_trained_rows(DataSettings data, pb::Manifest& source);

// A line for each setting and column in which the job differs from its source.
std::vector<std::string> describe_changes(const pb::Manifest& source, SettingValues settings,
                                          const pb::ModelSignature& signature);

}  // namespace clickmill
