#include "daemon/settings/memory_clock.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "text/strings.hpp"

namespace jetwatt {
namespace {

constexpr const char* kEmcLock = "/sys/kernel/debug/bpmp/debug/clk/emc/mrq_rate_locked";
// From JetPack 6, the firmware overrides a locked rate unless its bandwidth manager is halted.
constexpr const char* kEmcHalt = "/sys/kernel/debug/bpmp/debug/bwmgr/bwmgr_halt";
constexpr const char* kEmcRate = "/sys/kernel/debug/bpmp/debug/clk/emc/rate";
constexpr const char* kEmcCapOfJetPack5 = "/sys/kernel/nvpmodel_emc_cap/emc_iso_cap";
// Under the lock it shows the locked rate, so it comes after the rate.
constexpr const char* kEmcCapOfJetPack6 = "/sys/kernel/nvpmodel_clk_cap/emc";
constexpr const char* kEmcCapOfJetPack7 = "/sys/class/devfreq/bwmgr/max_freq";
constexpr const char* kEmcFloor = "/sys/class/devfreq/bwmgr/min_freq";
constexpr const char* kEmcTable = "/sys/class/devfreq/bwmgr/available_frequencies";

// Without a table it is 0, which clears a floor too.
std::int64_t lowest_emc_hertz(const std::string& root) {
  const std::string table = read_setting(root, kEmcTable).value_or("");
  std::vector<std::int64_t> steps;
  for (const auto word : text::words(table)) steps.push_back(text::parse_integer(word).value_or(0));
  return steps.empty() ? 0 : *std::ranges::min_element(steps);
}

}  // namespace

std::vector<FileSetting> read_memory_clock(const std::string& root) {
  const bool locked = read_setting(root, kEmcLock) == "1";
  std::vector<FileSetting> settings;
  for (const char* path :
       {kEmcLock, kEmcHalt, kEmcRate, kEmcCapOfJetPack5, kEmcCapOfJetPack6, kEmcCapOfJetPack7, kEmcFloor}) {
    if (path == kEmcRate && !locked) continue;  // The rate of a free clock is a reading, and no setting.
    if (const auto value = read_setting(root, path)) settings.push_back({path, *value});
  }
  return settings;
}

bool shows_what_was_asked(const std::string& path) {
  return path == kEmcRate;
}

void restore_memory_clock(const std::string& root, const std::vector<FileSetting>& saved) {
  for (const FileSetting& setting : saved) {
    if (shows_what_was_asked(setting.path) || read_setting(root, setting.path) != setting.value)
      write_setting(root, setting);
  }
}

void free_memory_clock(const std::string& root) {
  std::vector<FileSetting> flags;
  for (const char* path : {kEmcHalt, kEmcLock}) {
    if (read_setting(root, path) == "1") write_setting(root, flags.emplace_back(FileSetting{path, "0"}));
  }
  if (const auto floor = read_setting(root, kEmcFloor)) {
    const std::int64_t lowest = lowest_emc_hertz(root);
    if (text::parse_integer(*floor) > lowest) write_setting(root, {kEmcFloor, std::to_string(lowest)});
  }
  if (const auto difference = first_difference(root, flags))
    throw std::runtime_error(fmt::format("the memory clock is still locked: {}", *difference));
}

}  // namespace jetwatt
