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

// With the scores that were stored with it: those of its test rows, or else its validation rows.
ReportedModel reported(std::string name, pb::Manifest manifest);

// How every page starts, by which one is known for ours.
inline constexpr std::string_view kPageStart =
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
    "<meta name=\"generator\" content=\"clickmill\">";

// One page that needs no other file, and has no script. `study` is a table for its top, or empty.
std::string report_page(const std::vector<ReportedModel>& models,
                        const std::vector<std::vector<std::string>>& study = {});

}  // namespace clickmill
