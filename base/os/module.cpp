#include "base/os/module.h"

#include <dlfcn.h>

#include "base/error.h"

namespace clickmill {

Path module_path(const char* file) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(file);
}

void* symbol_in_module(const char* file, const char* symbol) {
  void* library = ::dlopen(module_path(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* found = library == nullptr ? nullptr : ::dlsym(library, symbol);
  if (found == nullptr) throw failure("a part of clickmill does not load: {}", ::dlerror());
  return found;
}

}  // namespace clickmill
