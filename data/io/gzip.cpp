#include "data/io/gzip.h"

#include <memory>
#include <vector>

#include <glog/logging.h>
#include <isa-l/igzip_lib.h>

namespace clickmill {

std::string gzip(std::string_view text) {
  std::vector<uint8_t> workspace(ISAL_DEF_LVL2_DEFAULT);
  std::string member(text.size() + text.size() / 8 + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->level = 2;
  stream->level_buf = workspace.data();
  stream->level_buf_size = workspace.size();
  stream->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  stream->avail_in = text.size();
  stream->next_out = reinterpret_cast<uint8_t*>(member.data());
  stream->avail_out = member.size();
  CHECK_EQ(isal_deflate_stateless(stream.get()), COMP_OK);
  member.resize(stream->total_out);
  return member;
}

}  // namespace clickmill
