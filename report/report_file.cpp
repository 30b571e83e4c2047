#include "report/report_file.h"

#include <fstream>

#include "base/error.h"
#include "base/text/text.h"
#include "store/manifest.h"

namespace clickmill {

namespace fs = std::filesystem;

void refuse_to_replace_other_file(const Path& path) {
  if (fs::is_regular_file(path) && fs::file_size(path) > 0 && !is_report(path))
    throw bad_input("{}: is not a report of clickmill's, so it is left as it is", path.string());
}

void write_page(const Path& path, std::string_view page) {
  refuse_to_replace_other_file(path);
  replace_file(path, page);
}

std::string name_of_model(const Path& folder, const pb::Manifest& manifest) {
  return fmt::format("{} in {}", model_name(manifest), folder.string());
}

bool is_report(const Path& path) {
  std::string start;
  std::error_code trouble;
  if (fs::is_regular_file(path, trouble)) {
    start.resize(kPageStart.size());
    std::ifstream(path).read(start.data(), std::ssize(start));
  }
  return start == kPageStart;
}

void leave_report(const Path& folder, const std::function<std::string()>& page) {
  try {
    write_page(folder / kReportName, page());
  } catch (const std::exception& error) {
    tell_user(fmt::format("no report was written: {}\n", printable(error.what())));
    std::error_code ignored;  // An earlier report would be mistaken for this run's.
    if (is_report(folder / kReportName)) fs::remove(folder / kReportName, ignored);
  }
}

}  // namespace clickmill
