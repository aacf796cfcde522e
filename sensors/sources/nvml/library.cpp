#include "sensors/sources/nvml/library.hpp"

#include <fmt/core.h>

#include "text/strings.hpp"

namespace jetwatt::sensors::nvml {
namespace {

std::string_view remedy(Result result) {
  switch (result) {
    case kNoPermission:
      return "; this user needs access to /dev/nvidia*";
    case kDriverNotLoaded:
      return "; load the NVIDIA driver, and check it with nvidia-smi";
    case kGpuIsLost:
      return "; reset the GPU or restart the machine";
    case kVersionMismatch:
      return "; restart the machine to finish the driver update";
    default:
      return "";
  }
}

}  // namespace

std::unique_ptr<Library> Library::open(const std::string& path, Problems& problems) {
  void* const handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) {
    problems.push_back(
        {text::printable(path),
         text::printable(dlerror()) + "; it comes with NVIDIA's driver, and only a discrete GPU needs it", true});
    return nullptr;
  }
  auto library = std::make_unique<Library>(handle);
  const Result result = library->init_();
  library->initialised_ = result == kSuccess;
  if (library->initialised_) return library;
  problems.push_back(library->failure(library->init_.name, result));
  return nullptr;
}

Library::Library(void* handle) : handle_(handle) {
  // Older drivers have it under another name.
  if (reasons.address == nullptr) reasons = {handle, "nvmlDeviceGetCurrentClocksThrottleReasons"};
}

Library::~Library() {
  if (initialised_) shutdown_();
  dlclose(handle_);
}

Problem Library::failure(std::string call, Result result) const {
  const auto describe = reinterpret_cast<const char* (*)(Result)>(dlsym(handle_, "nvmlErrorString"));
  const char* const message = describe != nullptr ? describe(result) : nullptr;
  return {std::move(call), fmt::format("{} (NVML error {}){}", text::printable(message != nullptr ? message : "failed"),
                                       result, remedy(result))};
}

}  // namespace jetwatt::sensors::nvml
