// Errors as they travel between roles.
#pragma once

#include "base/error.h"
#include "proto/control.pb.h"

namespace clickmill {

inline pb::Failure to_failure(const std::exception& error) {
  pb::Failure failure;
  failure.set_exit_code(exit_code_of(error));
  failure.set_message(error.what());
  return failure;
}

inline Error to_error(const pb::Failure& failure) {
  return {failure.exit_code(), failure.message()};
}

}  // namespace clickmill
