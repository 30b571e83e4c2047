#pragma once

#include <string>
#include <vector>

#include "proto/model.pb.h"

namespace clickmill {

struct ReportedModel {
  std::string name;
  pb::Manifest manifest;
  pb::Scores scores;
  std::string scored_on;  // Such as "test rows". Empty if there are no scores.
};

// A model with its stored scores: those of its test rows, or else of its validation rows.
ReportedModel reported(std::string name, pb::Manifest manifest);

// Every report starts with this text, which tells a report from other files.
inline constexpr std::string_view kPageStart =
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
    "<meta name=\"generator\" content=\"clickmill\">";

// A self-contained HTML page with no script. `study` is a table to show at the top, or empty.
std::string report_page(const std::vector<ReportedModel>& models,
                        const std::vector<std::vector<std::string>>& study = {});

}  // namespace clickmill
