#include "daemon/run/ongoing_program_phase.hpp"

#include <utility>

namespace jetwatt {

OngoingProgramPhase::OngoingProgramPhase(Instant now, PhasePlan plan, RunContext& context)
    : PhaseRun(std::move(plan), context), starts_program_(!context.program_runs_on), start_(now) {
  if (starts_program_) {
    context.host.tell_program(ProgramOrder::kPrepare);
  } else {
    running_since_ = now;
  }
}

void OngoingProgramPhase::on_program(Instant at, const ProgramEvent& event) {
  if (done()) return;
  if (const auto* tally = std::get_if<Tally>(&event); tally != nullptr && stage_ < Stage::kEnding) {
    items_.add(*tally, at);
    context_.host.count(*tally);
    on_counts(at, *tally);
  } else if (std::holds_alternative<ProgramReady>(event) && !std::exchange(context_.program_runs_on, true)) {
    context_.host.tell_program(ProgramOrder::kStart);
  } else if (std::holds_alternative<ProgramStarted>(event)) {
    running_since_ = at;
  } else if (std::holds_alternative<ProgramExited>(event)) {
    cut(at);
    stage_ = Stage::kEnding;
  } else if (const auto* ended = std::get_if<ProgramEnded>(&event)) {
    exit_status_ = ended->status;
    break_off(at);
  }
}

Sample OngoingProgramPhase::cut(Instant at) {
  Sample sample = context_.samples.cut(at);
  sample.measured = stage_ == Stage::kMeasuring;
  sample.aligned = true;
  sample.idle_watts = Level::steady(idle_watts_, sample.seconds);
  items_.fill(sample, context_.samples.last_cut());
  return record(std::move(sample));
}

void OngoingProgramPhase::enter_next_stage(Instant at) {
  if (stage_ == Stage::kSettling) {
    describe();
    window_start_ = at;
  }
  stage_ = stage_ == Stage::kSettling ? Stage::kMeasuring : Stage::kDone;
  context_.host.mark(stage_ == Stage::kMeasuring);
}

void OngoingProgramPhase::break_off(Instant now) {
  if (done()) return;
  context_.host.mark(false);
  description_.ended_early = true;
  cut(now);
  stage_ = Stage::kDone;
}

void OngoingProgramPhase::conclude() {
  PhaseRun::conclude();
  context_.result.phases.back().exit_status = exit_status_;
}

}  // namespace jetwatt
