#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sensors/source.hpp"
#include "sensors/sysfs/board_files.hpp"

namespace jetwatt::sensors {

// The board's model, module and L4T release, and the boot id.
std::unique_ptr<Source> make_identity_source(BoardFiles files);
// The power monitors' rails and limits, with the module's power by its rail tree.
std::unique_ptr<Source> make_rails_source(BoardFiles files, CarrierRails carrier);
// The thermal zones and their trips.
std::unique_ptr<Source> make_thermal_source(BoardFiles files);
// The clocks of the GPU, the CPUs and the memory, and whether jetson_clocks has pinned them.
std::unique_ptr<Source> make_clocks_source(BoardFiles files);
// The nvpmodel mode that is declared, and whether its limits are in force.
std::unique_ptr<Source> make_mode_source(BoardFiles files);
// The counts of over-current alarms since boot.
std::unique_ptr<Source> make_overcurrent_source(BoardFiles files);
// The cooling devices and the fan.
std::unique_ptr<Source> make_cooling_source(BoardFiles files);
// The accelerators beside the GPU, and the processes that hold memory of the GPU's driver, nvmap. It wakes no engine.
std::unique_ptr<Source> make_engines_source(BoardFiles files);
// How busy the GPU, each core and the memory controller are, and the use of memory and swap.
std::unique_ptr<Source> make_activity_source(BoardFiles files);
// Discrete GPUs: power, energy, limit, temperature, clock and throttle reasons. A rail has `joules` once a second or
// more, and in a run its `watts` add up to them. On a Jetson it gives only the GPU's load and processes, since the
// other sources give the rest. There it lets an idle GPU power down, and reports a load of 0 for a suspended one.
std::unique_ptr<Source> make_nvml_source(BoardFiles files, std::string library);

// All sources but NVML, which is the only one that needs more than files. With a `log`, they note there what they read.
std::vector<SourceSpec> file_sources(const SourceOptions& options, const std::shared_ptr<ReadLog>& log = nullptr);

inline constexpr const char* kBootIdFile = "/proc/sys/kernel/random/boot_id";
inline constexpr const char* kNvmapClientsFile = "/sys/kernel/debug/nvmap/iovmm/clients";

// Whether this is a Jetson, in the table of modules or not.
bool is_jetson(const BoardFiles& files);

// A property of the device tree's root node; empty without one.
std::string device_tree_property(const BoardFiles& files, const std::string& name, Problems& problems);

}  // namespace jetwatt::sensors
