#include "daemon/analysis/measure/analysis.hpp"

#include <fmt/format.h>

#include "text/strings.hpp"

namespace jetwatt {
namespace {

std::optional<std::string> only_mode(const LevelsByName& modes) {
  return modes.size() == 1 ? std::optional(modes.begin()->first) : std::nullopt;
}

}  // namespace

void Analysis::begin_phase(const RunResult& run) {
  board_ = run.board;
  review_.begin_phase(run.simulated);
  meter_ = {};
}

Sample Analysis::add(Sample sample, const PhaseResult& description) {
  review_.review(sample, description);
  meter_.add(sample, description);
  if (sample.seconds > 0) hottest_zone_missing_ = bool(sample.hottest_zone_lost);
  if (!sample.measured) return sample;
  for (const auto& [mode, in_force] : sample.power_modes) power_modes_[mode].merge(in_force);
  return sample;
}

PhaseResult Analysis::result(PhaseResult description) const {
  const Sample readings = meter_.readings();
  // The caps in the description are those of its own mode.
  Conditions& conditions = description.conditions;
  const auto mode = only_mode(readings.power_modes);
  if (readings.seconds > 0 && conditions.power_mode.value_or("") != mode.value_or("")) {
    conditions.power_mode = mode;
    conditions.allowed_gpu_hertz = conditions.allowed_cpu_hertz = std::nullopt;
    conditions.mode_mismatch.reset();
  }
  PhaseResult phase = meter_.result(std::move(description));
  add_doubts(phase, readings, board_);
  return phase;
}

void Analysis::name_power_mode(RunResult& run) const {
  if (run.phases.empty()) return;
  run.board.power_mode = power_modes_.empty() ? run.phases.back().conditions.power_mode : only_mode(power_modes_);
  if (power_modes_.size() < 2) return;
  std::vector<std::string> modes;
  for (const auto& [mode, in_force] : power_modes_)
    modes.push_back(fmt::format("{} for {:.0f} s", mode, in_force.seconds));
  run.notes.emplace_back("power_mode_changed",
                         "the power mode changed, so the figures are of no one mode: " + text::join(modes, ", "));
}

}  // namespace jetwatt
