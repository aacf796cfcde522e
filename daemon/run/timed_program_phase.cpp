#include "daemon/run/timed_program_phase.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/analysis/measure/idle_power.hpp"

namespace jetwatt {

TimedProgramPhase::TimedProgramPhase(Instant now, PhasePlan plan, RunContext& context)
    : OngoingProgramPhase(now, std::move(plan), context) {
  description_.ran_command = true;
  idle_watts_ = context.host.idle_watts();
  if (!starts_program_) return;
  context.command_stalls = {};
  for (const Check& check : context.plan.checks) {
    if (type_of(check.kind).names_item()) awaited_[check.item] = kFirstCounts;
  }
  item_scope_.of_command = true;
}

void TimedProgramPhase::on_counts(Instant at, const Tally& tally) {
  if (stage_ != Stage::kSettling) return;
  for (auto& [name, counts] : awaited_) counts -= tally.items.contains(name) || tally.timers.contains(name) ? 1 : 0;
  if (std::erase_if(awaited_, [](const auto& name) { return name.second <= 0; }) == 0 || !awaited_.empty()) return;
  heard_since_ = at;
  item_scope_.of_command = false;  // The start-up is known to be over.
}

std::optional<Instant> TimedProgramPhase::ready_since(Instant now) const {
  constexpr double kShortestWaitSeconds = 10;
  constexpr double kLongestWaitSeconds = 600;
  if (heard_since_) return heard_since_;
  if (awaited_.empty() || !running_since_) return running_since_;
  const Instant given_up =
      *running_since_ + Seconds(std::clamp(plan_.seconds, kShortestWaitSeconds, kLongestWaitSeconds));
  return now >= given_up ? std::optional(given_up) : std::nullopt;
}

bool TimedProgramPhase::stage_over(Instant now) {
  if (stage_ == Stage::kSettling) {
    const auto ready = ready_since(now);
    return ready && (now - *ready).count() >= *plan_.settle_seconds;
  }
  const double elapsed_seconds = (now - window_start_).count();
  return reached_plateau(elapsed_seconds) || elapsed_seconds >= plan_.seconds;
}

void TimedProgramPhase::tick(Instant now) {
  if (stage_ >= Stage::kEnding) return;
  const bool over = stage_over(now);
  if (over || now - context_.samples.last_cut() >= kSample) {
    const Sample sample = cut(now);
    if (sample.measured) window_.merge(sample);
    if (sample.measured || !starts_program_) context_.command_stalls.add(sample);
  }
  if (over && stage_ == Stage::kMeasuring) doubt_work();
  if (over) enter_next_stage(now);
}

// A program that hangs lets the board cool, which must not pass for its plateau or its power.
void TimedProgramPhase::doubt_work() {
  auto& doubt = description_.doubts.load;
  doubt = context_.command_stalls.stall(context_.plan.checks);
  if (doubt || !is_at_rest(window_) || !window_.timers.empty()) return;
  doubt =
      "the command counted nothing, and gave the CPU and the GPU next to no work: give it longer with --start-up, or "
      "have it count its items if that is its real load";
}

void TimedProgramPhase::conclude() {
  OngoingProgramPhase::conclude();
  RunResult& run = context_.result;
  if (!exit_status_ || run.verdict) return;
  run.verdict = *exit_status_ == 0 ? Verdict::kInconclusive : Verdict::kFail;
  const Note reason("command_ended",
                    fmt::format("the command ended with status {} after {:.0f} s, before the plan did{}", *exit_status_,
                                (context_.samples.last_cut() - start_).count(),
                                *exit_status_ == 0 ? ": let it run until it is stopped" : ""));
  run.reasons.push_back(reason.in_phase(plan_.name));
}

void TimedProgramPhase::report(LiveRun& live) const {
  PhaseRun::report(live);
  if (stage_ == Stage::kSettling) live.step = awaited_.empty() ? "settling" : "waiting for a count";
}

}  // namespace jetwatt
