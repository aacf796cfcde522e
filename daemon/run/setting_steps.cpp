#include "daemon/run/setting_steps.hpp"

#include "daemon/analysis/explain/curve.hpp"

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

}  // namespace

SettingSteps::State SettingSteps::prepare(Instant now, const PhasePlan& phase, const Board& board, RunResult& run) {
  const BoardSetting& setting = *phase.setting;
  const auto* mode = std::get_if<ModeSetting>(&setting);
  if (mode != nullptr && mode->needs_reboot)
    return pass_over(phase, {"needs_reboot", "needs a reboot, as its GPU gating mask differs"}, run);
  if (control_ == nullptr) return fail(phase, {"not_set", "this process does not change the board's settings"}, run);
  if (!used_ && board.clocks_pinned == true && mode != nullptr && !mode->pinned) {
    run.notes.emplace_back(
        "clocks_unpinned",
        "the clocks were pinned at the start, so jetson_clocks is undone for the sweep and restored after it");
  }
  used_ = true;
  if (entered_) return mode != nullptr ? confirm_mode(now, phase, board, run) : confirm_caps(now, phase, board, run);
  try {
    control_->enter(setting);
  } catch (const std::runtime_error& error) {
    return fail(phase, {"not_set", "", error.what()}, run);
  }
  entered_ = true;
  since_.reset();
  if (mode == nullptr) caps_.emplace(*phase.cap_setting());
  return State::kWaiting;
}

SettingSteps::State SettingSteps::confirm_mode(Instant now, const PhasePlan& phase, const Board& board,
                                               RunResult& run) {
  const auto& mode = std::get<ModeSetting>(*phase.setting);
  if (!since_) since_ = now;
  if (now - *since_ < kFreshSettingReadings) return State::kWaiting;
  // A mode whose floors equal its caps looks pinned without jetson_clocks.
  const auto shortfall = mode_shortfall(board, mode.id, mode.pinned ? std::optional(true) : std::nullopt);
  if (!shortfall) return State::kInForce;
  return now - *since_ < kLongestSettingChange ? State::kWaiting : fail(phase, {"not_set", *shortfall}, run);
}

// Caps that do not take effect fail no check here, since a search can do without some of them.
SettingSteps::State SettingSteps::confirm_caps(Instant now, const PhasePlan& phase, const Board& board,
                                               RunResult& run) {
  const auto fault = watch_caps(now, *phase.cap_setting(), board);
  if (!fault) return caps_confirmed() ? State::kInForce : State::kWaiting;
  entered_ = false;
  pass_over(phase, fault->note, run);
  run.phases.back().caps = fault->in_force;
  return State::kPassedOver;
}

std::optional<SettingSteps::Fault> SettingSteps::watch_caps(Instant now, const CapSetting& setting,
                                                            const Board& board) {
  auto fault = caps_.value().observe(now, board);
  try {
    if (!fault && caps_->wants_second_write(now)) control_->enter(setting);
  } catch (const std::runtime_error& error) {
    fault = Fault{{"not_set", "did not take effect", error.what()}, setting.caps};
  }
  return fault;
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
