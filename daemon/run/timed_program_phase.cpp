#include "daemon/run/timed_program_phase.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/analysis/measure/idle_power.hpp"

namespace jetwatt {

TimedProgramPhase::TimedProgramPhase(Instant now, PhasePlan plan, RunContext& context)
    : OngoingProgramPhase(now, std::move(plan), context),
      awaits_count_(starts_program_ && std::ranges::any_of(context.plan.checks, [](const Check& check) {
                      return type_of(check.kind).names_item();
                    })) {
  description_.ran_command = true;
  idle_watts_ = context.host.idle_watts();
}

void TimedProgramPhase::on_counts(Instant at, const Tally& tally) {
  const auto is_work = [](const auto& item) { return item.second > 0 && !counts_losses(item.first); };
  if (tally.timers.empty() && std::ranges::none_of(tally.items, is_work)) return;
  if (first_count_) {
    longest_gap_ = std::max(longest_gap_, at - last_count_);
  } else {
    first_count_ = at;
    item_scope_.of_command = starts_program_ && stage_ == Stage::kMeasuring;
  }
  last_count_ = at;
}

std::optional<Instant> TimedProgramPhase::ready_since(Instant now) const {
  constexpr double kShortestWaitSeconds = 10;
  constexpr double kLongestWaitSeconds = 600;
  if (!awaits_count_ || !running_since_) return running_since_;
  if (first_count_) return first_count_;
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
    if (const Sample sample = cut(now); sample.measured) window_.merge(sample);
  }
  if (over && stage_ == Stage::kMeasuring) doubt_silence(now);
  if (over) enter_next_stage(now);
}

// A program that hangs lets the board cool, which must not pass for its plateau.
void TimedProgramPhase::doubt_silence(Instant now) {
  constexpr Seconds kShortestStall{10};
  constexpr double kGapsInAStall = 5;
  constexpr Seconds kShortestCounting{1};  // A program may count once, as when it starts.
  if (!first_count_ || last_count_ - *first_count_ < kShortestCounting) return;
  if (const Seconds silence = now - last_count_; silence > std::max(kShortestStall, kGapsInAStall * longest_gap_))
    description_.doubts.load = fmt::format("the command counted no work in the last {:.0f} s", silence.count());
}

void TimedProgramPhase::conclude() {
  OngoingProgramPhase::conclude();
  if (window_.seconds > 0 && is_at_rest(window_)) {
    const Note note("command_idle",
                    "the CPU and the GPU had next to no work, so these are the figures of an idle board");
    context_.add_note(note.in_phase(plan_.name));
  }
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
  if (stage_ == Stage::kSettling) live.step = awaits_count_ && !first_count_ ? "waiting for a count" : "settling";
}

}  // namespace jetwatt
