#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sensors/sources/mode/nvpmodel.hpp"
#include "sensors/sysfs/attribute.hpp"

namespace jetwatt::sensors {

// Compares a mode's CPU, GPU and memory caps, online cores and gated TPCs with the live ones. Floors are left out,
// since jetson_clocks raises them.
class ModeCheck {
 public:
  // `files` must outlive it.
  ModeCheck(const BoardFiles& files, const std::vector<ModeSetting>& settings);

  // Sets `checked` and `mismatches`. A limit that cannot be read, such as an offline core's cap, is skipped.
  void compare(PowerMode& mode);

  enum class Kind { kCpuCap, kGpuCap, kMemoryCap, kCoreOnline, kTpcMask };
  // What a setting that is written to `path` limits.
  static std::optional<Kind> kind_of(const ModeSetting& setting, const std::string& path);

 private:
  struct Limit {
    Kind kind;
    std::int64_t declared = 0;
    std::vector<Attribute> places;    // The first one that answers is the live value.
    std::vector<std::int64_t> table;  // Of a cap, once it has been read.
    bool only_top_known = false;
  };

  void read_table(Limit& limit, const std::string& folder) const;
  // False if there is nothing to compare with.
  static bool compare_cap(const Limit& limit, double live, PowerMode& mode);
  bool compare_memory_cap(const Limit& limit, const std::string& path, double live, PowerMode& mode) const;

  const BoardFiles& files_;
  std::optional<double> top_memory_hertz_;  // By the module's datasheet.
  std::vector<Limit> limits_;
};

}  // namespace jetwatt::sensors
