#include "compute/cuda/module.h"

#include <filesystem>
#include <string_view>

#include "base/error.h"
#include "base/os/module.h"

namespace clickmill::cuda {
namespace {

const Module& load_module() {
  constexpr const char* kFile = "libclickmill_cuda.so";
  const std::string path = module_path(kFile);
  if (!std::filesystem::exists(path))
    throw failure("there is no {}; build with nvcc on the PATH", path);
  const auto* found = static_cast<const Module*>(symbol_in_module(kFile, kModuleSymbol));
  constexpr Module kExpected = module_of(nullptr, nullptr);
  if (std::string_view(found->version) != kExpected.version ||
      found->launch_bytes != kExpected.launch_bytes || found->functions != kExpected.functions) {
    throw failure("{} is from another build of clickmill", path);
  }
  return *found;
}

// Whatever keeps a job from its GPU is for the user to put right.
auto ask_module(const auto& call) {
  try {
    return call(load_module());
  } catch (const std::runtime_error& error) {
    throw bad_input("compute.device is cuda, but {}", error.what());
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
