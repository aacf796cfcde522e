#pragma once

// Plans in YAML. docs/reference/plans.md gives the format.

#include "daemon/config/yaml.hpp"
#include "daemon/model/plan.hpp"

namespace jetwatt::config {

// The words that describe a load, on the command line and in a plan.

struct Size {
  workloads::Shape shape;
  workloads::Sizing sizing = workloads::Sizing::kExact;

  void apply_to(workloads::Load& load) const {
    load.shape = shape;
    load.sizing = sizing;
  }
};

// "small", "medium", "large", "auto", "cache", "8192", "4096x4096x1024".
Size parse_size(std::string_view typed);
// "15W", or "80%" of the budget.
Hold parse_hold(std::string_view typed);

// "0", "0,1", "all".
std::vector<int> parse_gpus(std::string_view typed);

// The load that a device runs when nothing else is said.
workloads::Load default_load(workloads::Device device);

// The items of "a,b" or "a, b".
std::vector<std::string_view> list_items(std::string_view typed);

// Repeats and ramps are expanded into phases. `default_name` serves if the file gives none.
Plan read_plan(const Yaml& yaml, const std::string& default_name);

// `typed` is a file, or the name of a plan in the folder `plans` beside `config_file`, or of a shipped plan.
Plan find_plan(const std::string& typed, const std::string& config_file);

}  // namespace jetwatt::config
