#include "daemon/run/setting_steps.hpp"

#include <fmt/core.h>

#include <cmath>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/model/sample.hpp"

namespace jetwatt {
namespace {

// Mode and clocks are read about once a second, so earlier readings may still be of the last setting.
constexpr Seconds kFreshSettingReadings{1.5};
constexpr Seconds kLongestSettingChange{7};

SettingSteps::State pass_over(const PhasePlan& phase, const Note& reason, RunResult& run) {
  PhaseResult& skipped = run.phases.emplace_back();
  skipped.name = phase.name;
  skipped.skipped = reason;
  return SettingSteps::State::kPassedOver;
}

// These say how the board differs from having the setting in force, if it does.
std::optional<std::string> shortfall_of(const ModeSetting& mode, const Board& board) {
  // A mode whose floors equal its caps looks pinned without jetson_clocks.
  return mode_shortfall(board, mode.id, mode.pinned ? std::optional(true) : std::nullopt);
}

std::optional<std::string> shortfall_of(const ClockCaps& caps, const Board& board) {
  constexpr double kSameClockRatio = 0.005;
  const auto cap_of = [&](const char* clock) { return part(board.clock(clock), &sensors::ClockDomain::max_hertz); };
  for (const auto& [clock, wanted, in_force] : {std::tuple("CPU", caps.cpu_hertz, board.highest_core_cap_hertz()),
                                                {"GPU", caps.gpu_hertz, cap_of("gpu")},
                                                {"memory", caps.emc_hertz, cap_of("emc")}}) {
    if (!wanted) continue;
    if (!in_force) return fmt::format("the cap on the {} clock cannot be read", clock);
    if (std::abs(*in_force / *wanted - 1) > kSameClockRatio)
      return fmt::format("the {} clock is capped at {:.0f} MHz, not {:.0f}", clock, *in_force / 1e6, *wanted / 1e6);
  }
  return std::nullopt;
}

}  // namespace

SettingSteps::State SettingSteps::prepare(Instant now, const PhasePlan& phase, const Board& board, RunResult& run) {
  const BoardSetting& setting = *phase.setting;
  const auto* mode = std::get_if<ModeSetting>(&setting);
  if (mode != nullptr && mode->needs_reboot)
    return pass_over(phase, {"needs_reboot", "needs a reboot, as its GPU gating mask differs"}, run);
  if (control_ == nullptr) return fail(phase, {"not_set", "this process does not change the board's settings"}, run);
  if (!used_ && board.clocks_pinned == true && (mode == nullptr || !mode->pinned)) {
    run.notes.emplace_back(
        "clocks_unpinned",
        "the clocks were pinned at the start, so jetson_clocks is undone for the sweep and restored after it");
  }
  used_ = true;
  if (!entered_) {
    try {
      control_->enter(setting);
    } catch (const std::runtime_error& error) {
      return fail(phase, {"not_set", "", error.what()}, run);
    }
    entered_ = true;
    since_.reset();
    return State::kWaiting;
  }
  if (!since_) since_ = now;
  if (now - *since_ < kFreshSettingReadings) return State::kWaiting;
  if (const auto shortfall = std::visit([&](const auto& each) { return shortfall_of(each, board); }, setting)) {
    return now - *since_ < kLongestSettingChange ? State::kWaiting : fail(phase, {"not_set", *shortfall}, run);
  }
  entered_ = false;
  return State::kInForce;
}

SettingSteps::State SettingSteps::fail(const PhasePlan& phase, const Note& why, RunResult& run) {
  entered_ = false;
  run.checks.push_back({phase.name, Verdict::kFail, why.after("did not take effect")});
  return pass_over(phase, run.checks.back().detail, run);
}

void SettingSteps::finish(bool worker_stuck, RunResult& run) {
  if (!used_) return;
  Note fault("not_restored", "the board is not put back, so run `sudo jetwatt curve --restore`",
             "a worker is still alive");
  try {
    if (!worker_stuck) {
      if (const auto state = control_->restore()) run.checks.push_back({"restore", Verdict::kPass, *state});
      return;
    }
  } catch (const std::runtime_error& error) {
    fault.detail = error.what();
  }
  run.checks.push_back({"restore", Verdict::kFail, fault});
  if (!run.verdict || run.verdict == Verdict::kInconclusive) return;  // The checks are still to be judged.
  run.verdict = Verdict::kFail;
  run.reasons.push_back(fault.after("restore"));
}

}  // namespace jetwatt
