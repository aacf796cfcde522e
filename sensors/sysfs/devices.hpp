#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sensors/sysfs/attribute.hpp"

namespace jetwatt::sensors {

inline constexpr const char* kPlatformDevices = "/sys/bus/platform/devices";
inline constexpr const char* kHwmonClass = "/sys/class/hwmon";

struct HwmonDevice {
  std::string folder;
  std::string address;  // "1-0040" for an I2C chip. Unlike the hwmon number, it is the same after every boot.
};

// The devices of one driver among the `entries` of the class folder, in order of address.
std::vector<HwmonDevice> find_hwmon(const BoardFiles& files, const std::vector<std::string>& entries,
                                    std::string_view driver, Problems& problems);

inline constexpr const char* kCpuFolder = "/sys/devices/system/cpu";

// The kernel's list form: "0-3,6".
std::vector<std::int64_t> parse_cores(std::string_view list);

// The files of the GPU's clock and the memory controller's (EMC) differ by module and release.

inline constexpr const char* kDevfreqClass = "/sys/class/devfreq";

// The folder of the GPU's compute clock among the `entries` of the devfreq class. Empty without one.
std::string find_gpu_devfreq(const std::vector<std::string>& entries);

// The frequencies that a file lists, in its own unit and in rising order.
std::vector<std::int64_t> read_frequency_table(const BoardFiles& files, const std::string& path, Problems& problems);

// Each is empty where it cannot be read, which is usual: up to Orin, the rate and the activity are for root only.
std::optional<Attribute> find_emc_hertz(const BoardFiles& files, Problems* denied = nullptr);
std::optional<Attribute> find_emc_cap_hertz(const BoardFiles& files);
std::optional<Attribute> find_emc_active_kilohertz(const BoardFiles& files);

}  // namespace jetwatt::sensors
