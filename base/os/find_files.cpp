#include "base/os/find_files.h"

#include <set>

#include <glob.h>
#include <unistd.h>

#include "base/error.h"

namespace clickmill {
namespace {

std::vector<Path> matches_of(const std::string& pattern) {
  if (pattern == "-") return {kStandardInput};
  if (::access(pattern.c_str(), F_OK) == 0) return {pattern};  // A real name may hold a star.
  const std::string missing = errno_text();
  glob_t found{};
  ::glob(pattern.c_str(), GLOB_TILDE, nullptr, &found);
  std::vector<Path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  if (paths.empty()) throw bad_input("{}: {}", pattern, missing);
  return paths;
}

// `above` holds the ancestor folders, to catch a symbolic link that leads back to one of them.
void add_files_in(const Path& path, std::set<Path> above, std::vector<Path>& files) {
  if (!std::filesystem::is_directory(path)) return files.push_back(path);
  if (!above.insert(std::filesystem::canonical(path)).second) return;
  std::error_code error;
  const std::set<Path> entries(std::filesystem::directory_iterator(path, error), {});
  if (error) throw bad_input("{}: {}", path.string(), error.message());
  if (entries.contains(path / "_delta_log")) {
    throw bad_input("{}: a Delta table's files hold deleted rows too; export it as plain Parquet",
                    path.string());
  }
  for (const Path& entry : entries) {
    if (entry.filename().native().find_first_of("._") != 0) add_files_in(entry, above, files);
  }
}

}  // namespace

std::vector<Path> find_files(const std::vector<std::string>& patterns) {
  std::vector<Path> files;
  for (const std::string& pattern : patterns) {
    const size_t before = files.size();
    for (const Path& path : matches_of(pattern)) add_files_in(path, {}, files);
    if (files.size() == before) throw bad_input("{}: the folder has no files to read", pattern);
  }
  return files;
}

}  // namespace clickmill
