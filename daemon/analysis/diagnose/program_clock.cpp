#include "daemon/analysis/diagnose/program_clock.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <map>

#include "daemon/analysis/diagnose/board_limits.hpp"
#include "daemon/analysis/diagnose/discrete_gpu.hpp"

namespace jetwatt {
namespace {

using enum Limiter;

// The one of `causes` that the board's diagnosis found to cost the most, if it found any.
std::optional<Limiter> costliest_found(const PhaseResult& phase, std::initializer_list<Limiter> causes) {
  const BoardLimit* costliest = nullptr;
  for (const auto& limit : phase.board_limits) {
    if (std::ranges::count(causes, limit.cause) == 0) continue;
    if (costliest == nullptr || limit.lost_seconds > costliest->lost_seconds) costliest = &limit;
  }
  return costliest != nullptr ? std::optional(costliest->cause) : std::nullopt;
}

// Why fewer cycles were counted than the driver reports.
Limiter hidden_cause(const PhaseResult& phase, const Sample& window, Limiter reported_cause) {
  if (const auto supply = costliest_found(phase, {kUnderVoltage, kOverCurrent})) return *supply;
  if (window.over_current_events.rise() > 0) return kOverCurrent;
  // A discrete GPU's driver misses the low clock of a short burst, so there the difference shows no droop.
  return type_of(reported_cause).protects || is_of_discrete_gpu(window) ? reported_cause : kDroop;
}

// Shares of the working time.
std::map<Limiter, double> counted_losses(const PhaseResult& phase, const GpuResult& gpu, double cap_hertz,
                                         const Sample& window) {
  const double counted = gpu.clock_hertz / cap_hertz;
  if (counted >= 1 - kClockTolerance) return {};
  const Level& driver_hertz = window.working_gpu_hertz ? window.working_gpu_hertz : window.gpu_hertz;
  double reported = driver_hertz ? std::max(driver_hertz.mean / cap_hertz, counted) : counted;
  if (reported >= 1 - kClockTolerance) {
    reported = 1;
  } else if (counted >= reported * (1 - kClockTolerance)) {
    reported = counted;
  }
  const Limiter cause = costliest_found(phase, {kThermal, kPowerCap}).value_or(cause_of_low_clock(window, cap_hertz));
  std::map<Limiter, double> losses;
  if (reported < 1) losses[cause] += gpu.kernel_ratio() * (1 - reported);
  if (counted < reported) losses[hidden_cause(phase, window, cause)] += gpu.kernel_ratio() * (reported - counted);
  if (const double share = unexplained_share(window); share > 0 && (cause == kThermal || cause == kPowerCap)) {
    const double unexplained = share * losses[cause];
    losses[cause] -= unexplained;
    losses[kUnknown] += unexplained;
  }
  return losses;
}

// What heat cost the CPU does not show in the GPU's cycles.
bool is_the_cpus(const BoardLimit& limit, double counted_seconds, const Sample& window, const Conditions& conditions) {
  return limit.cause == kThermal && limit.lost_seconds > counted_seconds && window.cpu_cap_hertz &&
         window.cpu_cap_hertz.min < conditions.allowed_cpu_hertz.value_or(0) * (1 - kClockTolerance);
}

}  // namespace

void charge_counted_clock(PhaseResult& phase, double cap_hertz, const Sample& window) {
  constexpr double kLeastListedRatio = 0.01;
  if (!phase.gpu || cap_hertz <= 0) return;
  const GpuResult& gpu = *phase.gpu;
  auto losses = counted_losses(phase, gpu, cap_hertz, window);
  auto& limits = phase.board_limits;
  // The governor's evidence is the driver's clock, which the counted one replaces.
  std::erase_if(limits, [](const BoardLimit& limit) { return limit.cause == kGovernor; });
  for (const auto& [cause, ratio] : losses) {
    if (ratio < kLeastListedRatio || std::ranges::count(limits, cause, &BoardLimit::cause) > 0) continue;
    limits.push_back({cause,
                      {fmt::format("the GPU's kernels ran at {:.0f} MHz, under its cap of {:.0f} MHz",
                                   gpu.clock_hertz / 1e6, cap_hertz / 1e6)},
                      remedy_for(cause, phase.conditions)});
    if (cause == kUnknown) add_board_evidence(limits.back().evidence, cause, window);
  }
  for (BoardLimit& limit : limits) {
    // Alarms that cost no counted cycles keep their estimate, since cycles may not show every throttle.
    if (!losses.contains(limit.cause) && limit.source != LossSource::kClocks) continue;
    const double ratio = losses[limit.cause];
    if (is_the_cpus(limit, ratio * gpu.working_seconds, window, phase.conditions)) continue;
    limit.lost_ratio = ratio;
    limit.lost_seconds = ratio * gpu.working_seconds;
    limit.source = LossSource::kCounted;
  }
}

}  // namespace jetwatt
