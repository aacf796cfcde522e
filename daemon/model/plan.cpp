#include "daemon/model/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "text/input_error.hpp"
#include "text/strings.hpp"
#include "workloads/sweep.hpp"

namespace jetwatt {
namespace {

void require(bool met, const std::string& message) {
  if (!met) throw InputError(message);
}

void validate_name(const std::string& name, std::string_view what) {
  require(!name.empty() && name.size() <= kLongestName && text::printable(name) == name,
          fmt::format("{} must be 1 to {} bytes of printable UTF-8", what, kLongestName));
}

void validate_load(const workloads::Load& load) {
  for (const auto extent : {load.shape.m, load.shape.n, load.shape.k}) {
    require(extent >= 1 && extent <= workloads::kLargestDimension,
            fmt::format("a matrix dimension must be from 1 to {}, not {}", workloads::kLargestDimension, extent));
  }
  require(!load.block || std::min(load.block->m, load.block->n) >= 1, "a block needs at least one row and one column");
  require(load.gpu >= kEveryGpu && load.gpu < 64,
          fmt::format("there is no GPU {}: they are numbered from 0", load.gpu));
  require(load.device != workloads::Device::kCpu || load.precision == workloads::Precision::kFp32,
          fmt::format("the CPU load runs in fp32 only, not in {}", name(load.precision)));
  require(load.device != workloads::Device::kCpu || !type_of(load.kind).needs_gpu,
          fmt::format("the {} load needs a GPU", name(load.kind)));
  for (const int count : {load.warmup, load.iterations}) {
    require(count >= 0 && count <= kMostIterations, fmt::format("at most {} products can be timed", kMostIterations));
  }
  if (const auto fault = workloads::sweep_fault(load.sweep)) throw InputError(*fault);
  require(load.layout.size() <= 2 && load.algorithm.size() <= 4 * kLongestName, "a load's algorithm is too long");
}

}  // namespace

void validate(const PhasePlan& phase) {
  validate_name(phase.name, "the name of a phase");
  require((phase.seconds > 0 || phase.program) && phase.seconds <= kLongestPhaseSeconds,
          fmt::format("phase \"{}\" must last more than 0 s and at most 90 days", phase.name));
  require(phase.settle_seconds.value_or(0) >= 0 && phase.settle_seconds.value_or(0) <= 3600,
          fmt::format("phase \"{}\" may settle for at most 1 h", phase.name));
  require(phase.loads.size() <= kMostLoads, fmt::format("a phase may have at most {} loads", kMostLoads));
  require(!phase.program || phase.loads.empty(), "a phase runs either loads or the user's program");
  require(!phase.hold || !phase.loads.empty(),
          fmt::format("phase \"{}\" has no load to hold a power with", phase.name));
  require(!phase.hold || (phase.hold->value > 0 && phase.hold->value <= 1e5),
          "the power to hold must be above 0 W and at most 100 kW");
  require(!phase.square_seconds || (*phase.square_seconds >= 1 && !phase.hold && !phase.loads.empty()),
          fmt::format("the steps of phase \"{}\" need a load, no hold, and a period of at least 1 s", phase.name));
  std::set<std::string> devices;
  for (const auto& load : phase.loads) {
    validate_load(load);
    require(devices.insert(load.device_label()).second,
            fmt::format("phase \"{}\" has two loads for one device: give each its own phase", phase.name));
  }
}

void validate_label(const std::optional<std::string>& label) {
  if (label) validate_name(*label, "a label");
}

bool Plan::has_work() const {
  return std::any_of(phases.begin(), phases.end(),
                     [](const auto& phase) { return phase.program || !phase.loads.empty(); });
}

void validate(const Plan& plan) {
  validate_name(plan.name, "the name of a plan");
  validate_label(plan.label);
  require(!plan.phases.empty() && plan.phases.size() <= kMostPhases,
          fmt::format("a plan must have 1 to {} phases, not {}", kMostPhases, plan.phases.size()));
  require(plan.budget_watts.value_or(1) > 0, "the power budget must be above 0 W");
  if (const auto& range = plan.curve_range) {
    for (const auto& end : {range->from, range->to}) {
      require(!end || (end->value > 0 && end->value <= 1e5), "a curve's ends must be above 0 W and at most 100 kW");
    }
  }
  require(plan.checks.size() <= kMostChecks, fmt::format("a plan may have at most {} checks", kMostChecks));
  for (const auto& check : plan.checks) {
    require(type_of(check.kind).names_item() ? is_item_name(check.item) : check.item.empty(),
            fmt::format("the check {} has a wrong name of an item", name(check.kind)));
  }
  require(plan.swept_modes.size() <= kMostPhases, fmt::format("a plan may cite at most {} modes", kMostPhases));
  for (const auto& mode : plan.swept_modes) require(mode.ops_per_second > 0, "a cited mode's rate must be above 0");
  for (const auto& phase : plan.phases) validate(phase);
}

}  // namespace jetwatt
