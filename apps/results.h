// How commands print what a job found.
#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "proto/control.pb.h"

namespace clickmill {

using Json = nlohmann::ordered_json;

Json scores_json(const pb::Scores& scores);
std::string scores_text(const pb::Scores& scores);

}  // namespace clickmill
