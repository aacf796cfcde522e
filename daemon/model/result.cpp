#include "daemon/model/result.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

namespace jetwatt {

WorkloadDetails details_for(workloads::LoadKind kind) {
  const WorkloadDetails empty[] = {GemmDetails{}, BandwidthDetails{}, MmaDetails{}, TransferDetails{},
                                   SparseMmaDetails{}};
  static_assert(std::extent_v<decltype(empty)> == std::size(workloads::kLoadTypes));
  return empty[static_cast<std::size_t>(kind)];
}

const workloads::LoadType* WorkloadResult::load() const {
  return details.index() < std::size(workloads::kLoadTypes) ? &workloads::kLoadTypes[details.index()] : nullptr;
}

std::optional<double> PhaseResult::watts_at_work() const {
  if (!module_power_watts.mean) return std::nullopt;
  double watts = *module_power_watts.mean;
  if (working) watts = std::max(watts, working->module_power_watts.value_or(0));
  for (const auto& [item, counted] : counts)
    watts = std::max(watts, counted.joules_each.value_or(0) * counted.per_second.value_or(0));
  return watts;
}

std::optional<std::string> PhaseResult::main_item() const {
  std::optional<std::string> main;
  for (const auto& [item, counted] : counts) {
    if (counted.per_second > 0.0 && !counts_losses(item) && (!main || counted.count > counts.at(*main).count))
      main = item;
  }
  return main;
}

void PhaseResult::count_peaks_from(double later_seconds) {
  for (auto* at : {&peak_power_at_seconds, &peak_temperature_at_seconds}) {
    if (*at) **at -= later_seconds;
  }
}

Statistic PhaseResult::all_zones() const {
  Statistic all;
  const auto* hottest = hottest_among(temperature_celsius, &Statistic::max);
  for (const auto& [zone, statistic] : temperature_celsius) {
    if (sensors::is_chip_zone(zone) != sensors::is_chip_zone(hottest->first)) continue;
    all.max = std::max(all.max, statistic.max);
    all.coverage = std::max(all.coverage, statistic.coverage);
  }
  return all;
}

std::map<std::string, double> throttle_causes(const PhaseResult& phase) {
  std::map<std::string, double> causes;
  const double seconds = phase.throttled_seconds.value_or(0);
  if (seconds <= 0) return causes;
  const auto& known = phase.throttled_seconds_by_cause;
  for (const auto& type : kLimiterTypes) {
    if (type.throttle == nullptr) continue;
    if (known.contains(type.name)) causes[type.throttle] = known.at(type.name);
    // Older records name the causes only in each load's lost time.
    for (const auto& load : phase.workloads) {
      if (known.empty() && load.diagnosis && load.diagnosis->lost_seconds.contains(type.name))
        causes[type.throttle] = seconds;
    }
  }
  if (causes.empty()) causes[type_of(Limiter::kThermal).throttle] = seconds;
  return causes;
}

const PhaseResult* RunResult::main_phase() const {
  if (search && (search->optimum || search->nearest)) {
    const ClockCaps& answer = search->optimum ? *search->optimum : *search->nearest;
    for (auto trial = search->trials.rbegin(); trial != search->trials.rend(); ++trial) {
      const auto phase = std::ranges::find(phases, trial->phase, &PhaseResult::name);
      if (*trial == answer && phase != phases.end()) return &*phase;
    }
  }
  const auto found = std::find_if(phases.rbegin(), phases.rend(), [](const auto& phase) { return phase.is_loaded(); });
  if (found != phases.rend()) return &*found;
  const auto modes = points_in<CommandPoint>(curve);
  const bool has_best = std::ranges::any_of(modes, &CommandPoint::best);
  for (const auto& point : modes) {
    const auto phase = std::ranges::find(phases, point.phase, &PhaseResult::name);
    if ((has_best ? point.best : point.fastest) && phase != phases.end()) return &*phase;
  }
  return phases.empty() ? nullptr : &phases.back();
}

std::optional<double> RunResult::ambient_celsius() const {
  return phases.empty() ? std::nullopt : phases.front().conditions.ambient_celsius;
}

std::optional<double> RunResult::highest_input_volts() const {
  std::optional<double> highest = start_input_volts;
  for (const auto& phase : phases) highest = std::max(highest, phase.input_volts.max);
  return highest;
}

std::optional<std::string> RunResult::doubt_about_highest_volts() const {
  constexpr double kLightLoadRatio = 0.5;
  if (kind != RunKind::kProfile || phases.empty()) return std::nullopt;
  const Statistic& watts = phases.front().module_power_watts;
  if (watts.min && *watts.min < kLightLoadRatio * watts.max.value_or(0)) return std::nullopt;
  return "the supply was not seen without the load: start the program during the profile, or use `jetwatt exec`";
}

std::string version() {
  return JETWATT_VERSION;
}

std::optional<std::string> host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  if (gethostname(name.data(), name.size()) != 0 || name[0] == '\0') return std::nullopt;
  return name.data();
}

}  // namespace jetwatt
