// A module is a shared library that lies beside the program, and is loaded only when it is needed.
#pragma once

#include "base/os/file.h"

namespace clickmill {

Path module_path(const char* file);

// Loads the module for good, since its threads and its objects may outlive any caller. Throws if it
// does not load, or lacks the symbol.
void* symbol_in_module(const char* file, const char* symbol);

}  // namespace clickmill
