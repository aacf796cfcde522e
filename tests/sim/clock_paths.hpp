#pragma once

// Where JetPack 6 keeps an Orin's clocks and its power mode, relative to the root.

#include <fmt/core.h>

#include <array>
#include <string>

namespace jetwatt::sim::paths {

inline const std::string kCpus = "sys/devices/system/cpu";
inline const std::string kGpu = "sys/devices/platform/gpu.0";
inline const std::string kGpuClock = "sys/devices/platform/17000000.gpu/devfreq_dev";
inline const std::string kFirmware = "sys/kernel/debug/bpmp/debug";
inline const std::string kEmcClock = "sys/kernel/debug/bpmp/debug/clk/emc";
inline const std::string kEmcLock = "sys/kernel/debug/bpmp/debug/clk/emc/mrq_rate_locked";
inline const std::string kEmcHalt = "sys/kernel/debug/bpmp/debug/bwmgr/bwmgr_halt";
inline const std::string kEmcCap = "sys/kernel/nvpmodel_clk_cap/emc";
inline const std::string kModeFile = "etc/nvpmodel.conf";
inline const std::string kModeStatus = "var/lib/nvpmodel/status";
inline const std::string kChosenModeFile = "var/lib/nvpmodel/conf_file_path";

inline constexpr std::array<const char*, 2> kIdleStates{"WFI", "c7"};

inline std::string core(std::size_t index) {
  return fmt::format("{}/cpu{}", kCpus, index);
}

// The file that turns one of kIdleStates off.
inline std::string idle_switch(std::size_t core_index, std::size_t state) {
  return fmt::format("{}/cpuidle/state{}/disable", core(core_index), state);
}

}  // namespace jetwatt::sim::paths
