#pragma once

#include <string>

#include "base/error.h"
#include "proto/control.pb.h"

namespace clickmill {

// What list() finds, or why it fails. Whoever collects these decides if that is an error.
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
