#include "data/split/row_sets.h"

#include <map>

#include "data/cells/parsing.h"
#include "data/cells/timestamp.h"

namespace clickmill {
namespace {

// Whether one of the tests puts all of `a` before all of `b`.
bool lies_before(const pb::RowSet& a, const pb::RowSet& b) {
  const std::optional<Timestamp> end = parse_timestamp(a.below());
  const std::optional<Timestamp> start = parse_timestamp(b.least());
  return (a.seed() == b.seed() && a.to() <= b.from()) ||
         (a.has_end_row() && a.end_row() <= b.first_row()) ||
         (same_name(a.column(), b.column()) && end && start && !(*start < *end));
}

}  // namespace

pb::RowSet rows_of(const DataFile& file) {
  const pb::Layout& layout = file.layout;
  const pb::Selection& selection = layout.selection();
  pb::RowSet rows;
  rows.set_file(file.repetitive ? hash_of(file.fingerprint, layout.stored_bytes())
                                : file.fingerprint);
  const bool by_offset = !layout.streamed() && !layout.parquet() && !layout.numbered();
  rows.set_seed(selection.seed() + (by_offset ? 1 : 0));
  rows.set_from(selection.from());
  rows.set_to(layout.has_selection() ? selection.to() : 1);
  if (selection.has_column()) rows.set_column(file.columns()[selection.column()]);
  rows.set_least(selection.least());
  rows.set_below(selection.below());
  rows.set_stored_bytes(layout.stored_bytes());
  rows.set_first_row(file.first_row);
  if (file.end_row) rows.set_end_row(*file.end_row);
  return rows;
}

bool may_overlap(const pb::RowSet& a, const pb::RowSet& b) {
  return a.file() == b.file() && a.from() < a.to() && b.from() < b.to() && !lies_before(a, b) &&
         !lies_before(b, a);
}

const DataFile* first_overlapping(const std::vector<DataFile>& files,
                                  const google::protobuf::RepeatedPtrField<pb::RowSet>& rows) {
  std::multimap<uint64_t, const pb::RowSet*> by_file;
  for (const pb::RowSet& each : rows) by_file.emplace(each.file(), &each);
  for (const DataFile& file : files) {
    const pb::RowSet own = rows_of(file);
    for (auto [each, end] = by_file.equal_range(own.file()); each != end; ++each) {
      if (may_overlap(own, *each->second)) return &file;
    }
  }
  return nullptr;
}

}  // namespace clickmill
