#include "data/io/stretch_reader.h"

#include <algorithm>

#include "base/error.h"
#include "data/dataset/layouts.h"
#include "data/io/restart_points.h"
#include "data/io/text_stream.h"

namespace clickmill {
namespace {

bool is_last(const pb::Layout& layout, uint64_t stretch) {
  return (stretch + 1) * layout.stretch_bytes() >= layout.stored_bytes();
}

// Cuts the text of a stretch into rows as it is decoded, while it is still in the cache.
class StretchDecoder {
 public:
  StretchDecoder(const pb::Layout& layout, pb::RestartPoint& point)
      : layout_(layout), point_(point), text_(std::move(*point.mutable_partial_row())) {}

  // Moves the point on to the next stretch, and returns this one's rows.
  pb::Block decode(uint64_t stretch) {
    const bool last = is_last(layout_, stretch);
    pb::Block block;
    block.set_first_row(point_.rows_before());
    block.set_first_line(point_.lines_before() + 1);
    const std::unique_ptr<TextStream> stream = TextStream::open(layout_);
    stream->resume(point_, last ? UINT64_MAX : (stretch + 1) * layout_.stretch_bytes());
    text_.reserve(static_cast<size_t>(1.25 * layout_.expansion() *
                                      static_cast<double>(layout_.stretch_bytes())) +
                  2 * kPiece);
    while (read_more(*stream)) {
      if (point_.text_offset() < layout_.rows_begin()) {
        skip_head();
        block.set_first_line(point_.lines_before() + 1);
      }
      count_rows();
    }
    if (last) counted_ = text_.size();  // The last row needs no line end.

    stream->pause(point_);
    point_.set_partial_row(text_.substr(counted_));
    block.set_begin(point_.text_offset());
    point_.set_text_offset(point_.text_offset() + counted_);
    block.set_end(point_.text_offset());
    text_.resize(counted_);
    block.set_contents(std::move(text_));
    return block;
  }

 private:
  static constexpr size_t kPiece = 256 << 10;

  std::string_view rest() const { return std::string_view(text_).substr(counted_); }

  Error fault(std::string_view cause, uint64_t lines_on = 0) const {
    return bad_input("{}:{}:1: {}", layout_.path(), point_.lines_before() + 1 + lines_on, cause);
  }

  bool read_more(TextStream& stream) {
    constexpr size_t kLongestStretch = 1 << 30;
    if (rest().size() > kLongestRecord) {
      throw fault(fmt::format("the line is longer than {} MiB, or has a quote that never closes",
                              kLongestRecord >> 20));
    }
    if (text_.size() > kLongestStretch) {
      throw fault(
          "over 1 GiB of text comes in one piece here, unlike at the start of the file; compress "
          "the whole file again, with gzip or pzstd");
    }
    try {
      return stream.read(text_, std::max(kPiece, rest().size()));
    } catch (const CellError& error) {
      throw fault(error.what(), std::ranges::count(rest(), '\n'));
    }
  }

  // Drops what there is of the titles and the header.
  void skip_head() {
    const std::string_view head = rest().substr(0, layout_.rows_begin() - point_.text_offset());
    point_.set_lines_before(point_.lines_before() + std::ranges::count(head, '\n'));
    point_.set_text_offset(point_.text_offset() + head.size());
    text_.erase(0, head.size());
  }

  void count_rows() {
    Dialect dialect = dialect_of(layout_);
    dialect.quoted = dialect.quoted && rest().find('"') != std::string_view::npos;
    for (size_t length = 0; (length = record_length(rest(), dialect)) > 0; counted_ += length) {
      const std::string_view record = rest().substr(0, length);
      point_.set_rows_before(point_.rows_before() + (is_no_row(record, layout_) ? 0 : 1));
      point_.set_lines_before(point_.lines_before() + (dialect.quoted ? line_ends_in(record) : 1));
    }
  }

  const pb::Layout& layout_;
  pb::RestartPoint& point_;
  std::string text_;
  size_t counted_ = 0;  // The whole rows at its start.
};

}  // namespace

pb::Block read_stretch(const pb::Layout& layout, const pb::Block& stretch) {
  const auto differs = [&] {
    return failure(
        "{}: the hosts would cut it in different places; give all the same build of clickmill",
        layout.path());
  };
  if (layout.decoder_version() != decoder_version()) throw differs();
  const uint64_t wanted = stretch.begin() / layout.stretch_bytes();
  RestartPoints points(layout.restart_points());
  auto [at, point] = points.nearest(wanted);
  for (;; ++at) {
    if (is_last(layout, at)) return StretchDecoder(layout, point).decode(at);
    const std::optional<pb::RestartPoint> known = points.find(at + 1);
    if (!known) points.try_lock();
    pb::Block block = StretchDecoder(layout, point).decode(at);
    if (!known) points.add(at + 1, point);
    if (known && known->text_offset() != point.text_offset()) throw differs();
    if (at == wanted) return block;
  }
}

}  // namespace clickmill
