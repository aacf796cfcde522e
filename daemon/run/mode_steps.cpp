#include "daemon/run/mode_steps.hpp"

#include "daemon/analysis/explain/curve.hpp"

namespace jetwatt {
namespace {

// Mode and clocks are read about once a second, so earlier readings may still be of the last mode.
constexpr Seconds kFreshModeReadings{1.5};
constexpr Seconds kLongestModeChange{7};

ModeSteps::State pass_over(const PhasePlan& phase, const Note& reason, RunResult& run) {
  PhaseResult& skipped = run.phases.emplace_back();
  skipped.name = phase.name;
  skipped.skipped = reason;
  return ModeSteps::State::kPassedOver;
}

}  // namespace

ModeSteps::State ModeSteps::prepare(Instant now, const PhasePlan& phase, const Board& board, RunResult& run) {
  const ModeStep& step = *phase.mode;
  if (step.needs_reboot) return pass_over(phase, "needs a reboot, as its GPU gating mask differs", run);
  if (control_ == nullptr) return fail(phase, "this process does not change modes", run);
  if (!used_ && !step.pinned && board.clocks_pinned == true) {
    run.notes.emplace_back(
        "the clocks were pinned at the start, so jetson_clocks is undone for the sweep and restored after it");
  }
  used_ = true;
  if (!entered_) {
    try {
      control_->enter(step);
    } catch (const std::runtime_error& error) {
      return fail(phase, error.what(), run);
    }
    entered_ = true;
    since_.reset();
    return State::kWaiting;
  }
  if (!since_) since_ = now;
  if (now - *since_ < kFreshModeReadings) return State::kWaiting;
  // A mode whose floors equal its caps looks pinned without jetson_clocks.
  if (const auto shortfall = mode_shortfall(board, step.id, step.pinned ? std::optional(true) : std::nullopt)) {
    return now - *since_ < kLongestModeChange ? State::kWaiting : fail(phase, *shortfall, run);
  }
  entered_ = false;
  return State::kInForce;
}

ModeSteps::State ModeSteps::fail(const PhasePlan& phase, const std::string& why, RunResult& run) {
  entered_ = false;
  run.checks.push_back({phase.name, Verdict::kFail, "did not take effect: " + why});
  return pass_over(phase, run.checks.back().detail, run);
}

void ModeSteps::finish(bool worker_stuck, RunResult& run) {
  if (!used_) return;
  std::string fault = "a worker is still alive";
  try {
    if (!worker_stuck) {
      if (const auto state = control_->restore()) run.checks.push_back({"restore", Verdict::kPass, *state});
      return;
    }
  } catch (const std::runtime_error& error) {
    fault = error.what();
  }
  run.checks.push_back({"restore", Verdict::kFail, fault + ": run `sudo jetwatt curve --restore`"});
  if (!run.verdict || run.verdict == Verdict::kInconclusive) return;  // The checks are still to be judged.
  run.verdict = Verdict::kFail;
  run.reasons.push_back(run.checks.back().detail.after("restore"));
}

}  // namespace jetwatt
