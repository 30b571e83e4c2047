#include "compute/cuda/module.h"

#include <filesystem>
#include <string_view>

#include <dlfcn.h>

#include "base/error.h"

namespace clickmill::cuda {
namespace {

Error unavailable(const std::string& why) {
  return bad_input("compute.device is cuda, but {}", why);
}

// It is never unloaded, since CUDA's own threads run its code until the process ends.
const Module& load_module() {
  const std::string path =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("libclickmill_cuda.so");
  if (!std::filesystem::exists(path)) {
    throw unavailable(fmt::format("there is no {}; build with nvcc on the PATH", path));
  }
  void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw unavailable(fmt::format("the CUDA module does not load: {}", ::dlerror()));
  }
  const auto* found = static_cast<const Module*>(::dlsym(library, kModuleSymbol));
  constexpr Module kExpected = module_of(nullptr, nullptr);
  if (found == nullptr || std::string_view(found->version) != kExpected.version ||
      found->launch_bytes != kExpected.launch_bytes || found->functions != kExpected.functions) {
    throw unavailable(fmt::format("{} is from another build of clickmill", path));
  }
  return *found;
}

// The module knows nothing of exit codes.
auto ask_module(const auto& call) {
  const Module& loaded = load_module();
  try {
    return call(loaded);
  } catch (const std::runtime_error& error) {
    throw unavailable(error.what());
  }
}

}  // namespace

std::vector<std::string> list_gpus() {
  return ask_module([](const Module& loaded) { return loaded.list_gpus(); });
}

std::unique_ptr<Device> open_gpu(int number) {
  const auto count = static_cast<int>(list_gpus().size());
  return ask_module([&](const Module& loaded) { return loaded.open(number % count); });
}

}  // namespace clickmill::cuda
