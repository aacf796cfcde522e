#include "daemon/program/framework_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>

#include "daemon/os/processes.hpp"

namespace jetwatt {
namespace {

// How the names of their libraries begin.
constexpr std::pair<std::string_view, Framework> kLibraries[] = {
    {"libcuda.so", Framework::kCuda},
    {"libtorch", Framework::kPytorch},
    {"libnvinfer", Framework::kTensorrt},
    {"libonnxruntime", Framework::kOnnxRuntime},
    {"onnxruntime_pybind", Framework::kOnnxRuntime},
};

constexpr Seconds kFirstLook{0.5};
constexpr double kWaitGrowth = 1.3;
constexpr Seconds kLongestWait{15};
// Reading a process's mappings holds up its own changes to them, and this loop.
constexpr std::size_t kMostCommandProcesses = 32;
constexpr std::size_t kMostBoardProcesses = 1024;
constexpr int kMostMappings = 20000;

// There are none if the process has gone, or is another user's.
std::set<Framework> frameworks_of(pid_t pid) {
  return frameworks_in(fmt::format("/proc/{}/maps", pid));
}

std::set<Framework> frameworks_on_the_gpu() {
  std::set<Framework> found;
  std::size_t read = 0;
  const auto processes = living_processes();
  // Those of the youngest parents come first, and the kernel's threads last.
  for (auto each = processes.rbegin(); each != processes.rend() && read < kMostBoardProcesses; ++each, ++read) {
    auto loaded = frameworks_of(each->second);
    // The driver alone says nothing here, since the counters' own worker has it.
    if (loaded.erase(Framework::kCuda) > 0) found.merge(loaded);
  }
  return found;
}

}  // namespace

std::set<Framework> frameworks_in(const std::string& maps_file) {
  std::set<Framework> found;
  std::ifstream maps(maps_file);
  std::string line;
  for (int i = 0; i < kMostMappings && std::getline(maps, line); ++i) {
    const auto file = std::string_view(line).substr(line.rfind('/') + 1);
    for (const auto& [start, framework] : kLibraries) {
      if (file.starts_with(start)) found.insert(framework);
    }
  }
  return found;
}

FrameworkWatch::FrameworkWatch(Loop& loop, ListProcesses processes) : processes_(std::move(processes)), timer_(loop) {
  if (processes_) {
    look_after(kFirstLook);
  } else {
    seen_ = frameworks_on_the_gpu();
  }
}

void FrameworkWatch::look_after(Seconds wait) {
  timer_.after(wait, [this, wait] {
    auto processes = processes_();
    processes.resize(std::min(processes.size(), kMostCommandProcesses));
    for (const pid_t pid : processes) seen_.merge(frameworks_of(pid));
    look_after(std::min(wait * kWaitGrowth, kLongestWait));
  });
}

}  // namespace jetwatt
