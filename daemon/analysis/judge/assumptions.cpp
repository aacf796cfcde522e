#include "daemon/analysis/judge/assumptions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "daemon/analysis/search/words.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

using enum Outcome;
using Judgement = std::pair<Outcome, std::string>;

constexpr const char* kNoGpuWork = "the soak verified no product on the GPU";

const WorkloadResult* working_gpu(const RunResult& run) {
  for (const auto& phase : run.phases) {
    for (const auto& load : phase.workloads) {
      if (load.device.is_first_gpu() && load.products_verified > 0) return &load;
    }
  }
  return nullptr;
}

// What over-current did to the soak, if nothing else lowered its clock.
struct OverCurrentLoss {
  std::optional<std::string> obstacle;
  double events_per_second = 0;
  double counted_loss_ratio = 0;
  std::optional<double> expected_loss_ratio;

  bool shows_in_cycles() const { return !obstacle && counted_loss_ratio >= 0.01; }
};

OverCurrentLoss over_current_loss(const RunResult& soak) {
  const WorkloadResult* load = working_gpu(soak);
  if (load == nullptr) return {kNoGpuWork};
  if (!load->gap || !load->gap->clock) return {"the GPU's cycles were not counted"};
  OverCurrentLoss loss{.counted_loss_ratio = 1 - *load->gap->clock};
  for (const BoardLimit& limit : soak.main_phase()->board_limits) {
    if (!type_of(limit.cause).outranks_kernel) continue;  // It takes no cycles.
    if (limit.cause != Limiter::kOverCurrent)
      return {fmt::format("the board was also limited by {}: mend that, and try again", name(limit.cause))};
    loss.events_per_second = limit.events_per_second.value_or(0);
    loss.expected_loss_ratio = limit.lost_ratio;
  }
  if (loss.events_per_second <= 0)
    return {"over-current did not throttle the soak: try again in the highest power mode, after `sudo jetson_clocks`"};
  return loss;
}

Judgement judge_cycles(const BoardTrial& trial) {
  constexpr double kPlainLossRatio = 0.03;
  const OverCurrentLoss loss = over_current_loss(trial.soak);
  if (loss.obstacle) return {kNotTested, *loss.obstacle};
  const std::string seen = fmt::format("at {:.0f} events a second, the counted clock was {:.1f} % under its cap",
                                       loss.events_per_second, loss.counted_loss_ratio * 100);
  if (loss.shows_in_cycles()) return {kHeld, seen};
  if (loss.expected_loss_ratio < kPlainLossRatio) return {kNotTested, seen + ", but so few events may cost nothing"};
  return {kFailed, fmt::format("{}, where an estimated {:.1f} % was expected", seen, *loss.expected_loss_ratio * 100)};
}

Judgement judge_event_cost(const BoardTrial& trial) {
  constexpr double kLargestError = 0.3;
  const OverCurrentLoss loss = over_current_loss(trial.soak);
  if (loss.obstacle) return {kNotTested, *loss.obstacle};
  const auto& fit = trial.soak.main_phase()->event_cost;
  if (!fit && !loss.shows_in_cycles())
    return {kNotTested, "the cycles showed no loss to share among the events: try again with --duration 10m"};
  const double seconds = fit ? fit->seconds : loss.counted_loss_ratio / loss.events_per_second;
  const std::string seen =
      fmt::format("an event cost {:.2f} ms, by {}", seconds * 1e3, fit ? "the load's rate" : "the counted cycles");
  if (!loss.expected_loss_ratio) return {kNotTested, seen + "; jetwatt assumes no cost for this module"};
  const double assumed = *loss.expected_loss_ratio / loss.events_per_second;
  return {std::abs(seconds / assumed - 1) <= kLargestError ? kHeld : kFailed,
          fmt::format("{}; jetwatt assumes {:.2f} ms", seen, assumed * 1e3)};
}

Judgement judge_counters(const BoardTrial& trial) {
  constexpr double kLargestError = 0.1;
  const WorkloadResult* load = working_gpu(trial.soak);
  if (load == nullptr || !load->ops_per_second) return {kNotTested, kNoGpuWork};
  if (!trial.profile || trial.profile->phases.empty()) return {kNotTested, "`jetwatt profile` gave no result"};
  const auto& gpu = trial.profile->phases.front().gpu;
  if (!gpu) return {kFailed, "they could not be read: " + text::join(words_of(trial.profile->notes), "; ")};
  if (!gpu->tensor_ops_per_second) return {kFailed, "they were read, but gave no rate of the tensor cores"};
  const double ratio = *gpu->tensor_ops_per_second / *load->ops_per_second;
  return {std::abs(ratio - 1) <= kLargestError ? kHeld : kFailed,
          fmt::format("their rate was {} from the soak's own", text::signed_percent(ratio))};
}

Judgement judge_counter_power(const BoardTrial& trial) {
  constexpr double kLargestError = 0.03;
  const auto& [without, in_turns, between] = trial.counter_power;
  if (!without || !in_turns || !between)
    return {kNotTested, "that needs the module's power, counters that can be read, and a --duration of 30s or more"};
  return {std::abs(*between - *without) <= kLargestError * *without ? kHeld : kFailed,
          fmt::format("the idle board drew {:.2f} W without them, {:.2f} W around their turns and {:.2f} W between",
                      *without, *in_turns, *between)};
}

Judgement judge_sandbox(const BoardTrial& trial) {
  if (!trial.soaked_in_service)
    return {kNotTested, "the soak did not run in the service: `sudo systemctl start jetwatt`, and try again"};
  if (const WorkloadResult* load = working_gpu(trial.soak))
    return {kHeld, fmt::format("the service verified {} products on the GPU", load->products_verified)};
  const std::string reasons = text::join(words_of(trial.soak.reasons), "; ");
  if (trial.soak.phases.empty() || trial.soak.verdict == Verdict::kAborted)
    return {kNotTested, "the soak did not get to its load: " + reasons};
  if (!trial.check || working_gpu(*trial.check) == nullptr)
    return {kNotTested, "the GPU does not work outside the service either: see `jetwatt check`"};
  return {kFailed, "the GPU works outside the service, but not in it: " + reasons};
}

Judgement judge_caps(const BoardTrial& trial) {
  constexpr double kOverCapRatio = 1.02;
  if (!trial.caps.search) return {kNotTested, trial.caps.obstacle};
  const RunResult& run = *trial.caps.search;
  for (const CheckResult& check : run.checks) {
    if (check.verdict == Verdict::kFail && check.name != "goal") return {kFailed, check.detail.words()};
  }
  for (const Note& note : run.notes) {
    if (note.code == "steps_left_out" || note.code == "caps_changed") return {kFailed, note.words()};
  }
  for (const PhaseResult& phase : run.phases) {
    const double cap_hertz = phase.caps && phase.settled ? phase.caps->gpu_hertz.value_or(HUGE_VAL) : HUGE_VAL;
    if (phase.counted_clock_hertz > cap_hertz * kOverCapRatio) {
      return {kFailed, fmt::format("the GPU counted {:.0f} MHz under a cap of {:.0f}", *phase.counted_clock_hertz / 1e6,
                                   cap_hertz / 1e6)};
    }
  }
  if (!run.search || run.search->trials.empty())
    return {kNotTested, "the search made no trial: " + text::join(words_of(run.reasons), "; ")};
  const auto& trials = run.search->trials;
  if (!trials.front().emc_hertz) return {kFailed, "the memory clock has no cap, or no table of rates"};
  return {kHeld, fmt::format("the readings showed the caps in {} trials under load, first {}, and then their return",
                             trials.size(), caps_words(trials.front()))};
}

Judgement judge_mode_file(const BoardTrial& trial) {
  if (trial.caps.mode_fault) return {kFailed, *trial.caps.mode_fault};
  if (!trial.caps.mode_file_checked) return {kNotTested, "the search of the clocks gave no answer to write"};
  return {kHeld, "`nvpmodel -p` took the file"};
}

}  // namespace

std::vector<Assumption> judge_assumptions(const BoardTrial& trial) {
  const auto judged = [&](const char* key, const char* claim, Judgement (*judge_one)(const BoardTrial&)) {
    auto [outcome, detail] = judge_one(trial);
    return Assumption{key, claim, outcome, std::move(detail)};
  };
  return {judged("cycles_under_throttling", "Over-current shows in the GPU's counted cycles", judge_cycles),
          judged("event_cost", "An over-current event costs what jetwatt assumes", judge_event_cost),
          judged("counters", "The GPU's hardware counters can be read, and are right", judge_counters),
          judged("cuda_in_sandbox", "CUDA works in the service's sandbox", judge_sandbox),
          judged("power_between_turns", "The counters change the power only during their turns", judge_counter_power),
          judged("clock_caps", "Caps on the CPU, GPU and memory clocks take effect, and can be put back", judge_caps),
          judged("mode_file", "nvpmodel accepts the mode that `optimize --write-mode` adds", judge_mode_file)};
}

}  // namespace jetwatt
