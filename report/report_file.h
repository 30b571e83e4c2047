// Writes HTML reports, and never overwrites a file that is not one.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/os/file.h"
#include "report/page.h"

namespace clickmill {

inline constexpr const char* kReportName = "report.html";

// "deepfm in models/monday"
std::string name_of_model(const Path& folder, const pb::Manifest& manifest);

// Whether the file is a report that clickmill wrote.
bool is_report(const Path& path);

void refuse_to_replace_other_file(const Path& path);
void write_page(const Path& path, std::string_view page);

// Writes the report into a folder whose main result is already saved, so a failure only prints a
// warning.
void leave_report(const Path& folder, const std::function<std::string()>& page);

}  // namespace clickmill
