#pragma once

#include <string>

#include "base/error.h"
#include "proto/control.pb.h"

namespace clickmill {

// The GPUs that list() finds, or the reason why it failed. The receiver decides whether that is an
// error.
inline pb::Gpus gpus_from(const auto& list) {
  pb::Gpus gpus;
  try {
    for (const std::string& uuid : list()) gpus.add_uuids(uuid);
  } catch (const Error& error) {
    gpus.set_why_none(error.what());
  }
  return gpus;
}

}  // namespace clickmill
