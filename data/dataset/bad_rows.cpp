#include "data/dataset/bad_rows.h"

#include "base/text/text.h"
#include "data/io/text_range.h"

namespace clickmill {
namespace {

// Finding the line of an offset takes a read of the file, so it waits until a row is shown.
std::string locate(const pb::BadRow& row) {
  const uint64_t line = row.line() > 0 ? row.line() : line_at(row.full_path(), row.offset());
  return fmt::format("{}:{}:{}: {}", row.path(), line, row.column() + 1, row.cause());
}

}  // namespace

Error one_too_many(const pb::BadRow& row, uint64_t most) {
  if (most == 0) return bad_input("{}", locate(row));
  return bad_input("{}; and data.max_bad_rows allows only {}", locate(row),
                   count_of(most, "bad row"));
}

void add_bad_rows(const pb::BadRows& of_chunk, uint64_t most, pb::BadRowTally& tally) {
  if (of_chunk.positions().empty() ||
      !tally.mutable_chunks()->insert({of_chunk.chunk(), true}).second)
    return;
  tally.set_rows(tally.rows() + of_chunk.positions_size());
  if (tally.rows() > most) throw one_too_many(of_chunk.first(), most);
  if (!tally.has_first()) *tally.mutable_first() = of_chunk.first();
}

std::string describe(const pb::BadRowTally& tally) {
  return fmt::format("skipped {}{} {}", count_of(tally.rows(), "bad row"),
                     tally.rows() > 1 ? ", such as" : ":", locate(tally.first()));
}

}  // namespace clickmill
