#pragma once

#include <functional>
#include <list>
#include <set>

#include "tests/sim/physics/machine.hpp"
#include "tests/sim/setting_file.hpp"
#include "tests/support/board_tree.hpp"

namespace jetwatt::sim {

// The files of cpufreq, devfreq and the memory clock. It plays their drivers: a write changes the machine's limits,
// and the file then shows the limit in force.
class ClockFiles {
 public:
  // `root` holds a board's tree. The files are fit to read after the first `show`.
  ClockFiles(const Parameters& parameters, const std::filesystem::path& root, Machine& machine);
  ClockFiles(const ClockFiles&) = delete;
  ClockFiles& operator=(const ClockFiles&) = delete;

  // Acts on what other programs have written. It looks only if it has not just done so.
  void take_writes();
  // A write that is in force, and shown, on return. `path` is relative to the root. Returns 0, or an errno.
  int write(const std::string& path, const std::string& value);
  void show(const Sensed& sensed);

 private:
  // Returns false to refuse the number, which is not negative.
  using Change = std::function<bool(ClockLimits&, double)>;
  using Value = std::function<std::string(const Sensed&)>;
  struct Entry {
    std::filesystem::path path;  // Without links.
    SettingFile file;
    Value value;
    Change change;  // Empty for a file that is only read.
  };

  void add(const std::string& path, Value value, Change change = {});
  void add_flag(const std::string& path, const std::string& value);
  void add_cores(const Parameters& parameters);
  void add_cluster(std::size_t first, std::size_t end, const FrequencyTable& table);
  void add_gpu(const Parameters& parameters);
  void add_emc();
  bool apply(const Entry& entry, const std::string& value);
  // Returns whether there were any.
  bool look_for_writes();

  testing::BoardTree tree_;
  Machine& machine_;
  std::list<Entry> entries_;
  std::set<std::filesystem::path> flags_;  // Files that keep what is written, and change nothing in the model.
  bool emc_locked_;
  double emc_asked_hertz_;  // While it is locked.
  double looked_seconds_ = 0;
  bool writes_arriving_ = false;
};

}  // namespace jetwatt::sim
