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

// Whether it is a page that clickmill wrote.
bool is_report(const Path& path);

void refuse_to_replace_other_file(const Path& path);
void write_page(const Path& path, std::string_view page);

// Writes the page into a folder whose real result is safe already, so a failure is only told.
void leave_report(const Path& folder, const std::function<std::string()>& page);

}  // namespace clickmill
