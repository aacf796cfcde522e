#include "daemon/run/program_phase.hpp"

#include <fmt/core.h>

#include "daemon/analysis/measure/doubts.hpp"
#include "daemon/analysis/measure/idle_power.hpp"
#include "text/strings.hpp"

namespace jetwatt {

ProgramPhase::ProgramPhase(PhasePlan plan, RunContext& context)
    : PhaseRun(std::move(plan), context), warming_up_(plan_.program->warms_up) {
  if (const auto count = context.plan.phases.size(); count > 1 && !context.plan.search)
    context.host.inform(fmt::format("phase {} of {}: {}", context.result.phases.size() + 1, count, plan_.name));
  context.host.tell_program(ProgramOrder::kPrepare);
}

void ProgramPhase::enter(Stage stage, Instant at) {
  stage_ = stage;
  stage_start_ = at;
}

void ProgramPhase::tick(Instant now) {
  // The settings must be put back even if the program cannot be ended, which takes its caller 6 s at most. A run that
  // only watches waits for as long as its caller is there. Time for which jetwatt was suspended does not count.
  constexpr Seconds kLongestProgramStop{10};
  const Seconds since_tick = now - std::exchange(last_tick_, now);
  const Seconds step = std::min(since_tick, kSample);
  if (stop_asked_ && context_.type().judges_board && (stopping_ += step) > kLongestProgramStop) return break_off(now);
  // After a suspension, the program's events of that time are heard before a sample is cut: it may have ended since.
  constexpr Seconds kTimeToHearEvents{0.5};
  if (since_tick > kSample && stage_ == Stage::kRunning) thawed_ = now;
  const bool sample_due = now - context_.samples.last_cut() >= kSample && now - thawed_ >= kTimeToHearEvents;
  if (context_.begun && stage_ < Stage::kEnding && sample_due) complete_and_record(cut(now));

  const double elapsed_seconds = (now - stage_start_).count();
  if (stage_ == Stage::kRunning && plan_.seconds > 0 && elapsed_seconds >= plan_.seconds) ask_to_stop();
  if (stage_ == Stage::kAwaitingAlarms && elapsed_seconds >= ProgramWork::kAlarmSeconds) {
    after_exit_ = record(context_.samples.cut(now));
    enter(Stage::kDone, now);
  }
  if (stage_ != Stage::kResting) return;
  const double rest_seconds = *plan_.settle_seconds;
  // The power sensor trails whatever ran before, so only the last third of the rest, after its first second, is read.
  if (!rest_ && !context_.plan.program.idle_watts && elapsed_seconds >= std::max(1.0, rest_seconds * 2 / 3))
    rest_.emplace(context_.recording, now);
  if (elapsed_seconds < rest_seconds) return;
  if (warming_up_) context_.host.inform("warming up: this first run is not measured");
  enter(Stage::kStarting, now);
  context_.host.tell_program(ProgramOrder::kStart);
}

void ProgramPhase::on_program(Instant at, const ProgramEvent& event) {
  std::visit([&](const auto& body) { on(at, body); }, event);
}

void ProgramPhase::on(Instant, const workloads::CounterReport& report) {
  constexpr std::size_t kLongestFailure = 1000;
  counters_.set_in_turn(report.in_turn);
  if (report.hardware) heard_.hardware = report.hardware;
  if (report.failure) heard_.failure = text::printable(report.failure->substr(0, kLongestFailure));
  if (!window_start_) {
    if (!report.readings.empty()) heard_.readings = report.readings;
    return;
  }
  for (auto reading : report.readings) {
    reading.end_seconds -= window_start_->time_since_epoch().count();
    counters_.add(reading);
  }
  pace_.add(report, window_start_->time_since_epoch().count());
}

void ProgramPhase::on(Instant, const workloads::TraceReport& report) {
  // A warm-up's records are left out, but the cause of a failure may come before the program starts.
  const double start_seconds = context_.samples.start().time_since_epoch().count();
  trace_.add(window_start_ ? report : workloads::TraceReport{.failure = report.failure}, start_seconds);
}

void ProgramPhase::on(Instant at, const ProgramReady&) {
  if (stage_ != Stage::kPreparing) return;
  enter(Stage::kResting, at);
  const auto given = context_.plan.program.idle_watts;
  idle_watts_ = given ? given : context_.host.idle_watts();
  rest_.reset();
  tick(at);
}

void ProgramPhase::on(Instant at, const ProgramStarted&) {
  if (stage_ != Stage::kStarting) return;
  if (std::exchange(context_.begun, true)) {
    complete_and_record(cut(at));
  } else {
    context_.result.start_timestamp_seconds += context_.samples.restart(at).count();
  }
  enter(Stage::kRunning, at);
  if (warming_up_) return;
  describe();
  window_start_ = at;
  if (const Sample before = rest_ ? rest_->cut(at) : Sample{}; is_at_rest(before))
    idle_watts_ = before.module_watts.mean;
  rest_.reset();
  on(at, workloads::CounterReport{.readings = std::exchange(heard_.readings, {})});
  context_.host.mark(true);
}

void ProgramPhase::on(Instant at, const Tally& counted) {
  if (stage_ != Stage::kRunning || warming_up_) return;
  items_.add(counted, at);
  if (window_start_) pace_.add(counted, window_start_->time_since_epoch().count());
  // A profile's counts come from the board's own totals.
  if (context_.result.command) context_.host.count(counted);
}

void ProgramPhase::on(Instant, const HostReading& reading) {
  if (stage_ != Stage::kRunning || !window_start_) return;
  HostReading in_window = reading;
  in_window.end_seconds -= window_start_->time_since_epoch().count();
  host_.add(std::move(in_window));
}

void ProgramPhase::on(Instant at, const ProgramExited&) {
  if (stage_ != Stage::kRunning) return;
  context_.host.mark(false);
  last_sample_ = cut(at);
  enter(Stage::kEnding, at);
}

void ProgramPhase::on(Instant at, const ProgramEnded& ended) {
  if (stage_ != Stage::kEnding) return;
  complete_and_record(*std::exchange(last_sample_, std::nullopt));
  if (std::exchange(warming_up_, false) && ended.status == 0 && !description_.ended_early) {
    stop_asked_ = false;
    heard_ = {};
    enter(Stage::kPreparing, at);
    return context_.host.tell_program(ProgramOrder::kPrepare);
  }
  ended_ = ended;
  const bool awaits = plan_.program->awaits_alarms && ended.status == 0 && !description_.ended_early;
  enter(awaits ? Stage::kAwaitingAlarms : Stage::kDone, at);
}

void ProgramPhase::ask_to_stop() {
  if (!std::exchange(stop_asked_, true)) context_.host.tell_program(ProgramOrder::kStop);
}

bool ProgramPhase::stop_program() {
  if (stage_ < Stage::kStarting || stage_ > Stage::kEnding) return false;
  if (stage_ != Stage::kEnding || warming_up_) description_.ended_early = true;
  ask_to_stop();
  return true;
}

void ProgramPhase::break_off(Instant now) {
  if (done()) return;
  context_.host.mark(false);
  description_.ended_early = true;
  if (context_.begun && !ended_) complete_and_record(last_sample_ ? *last_sample_ : cut(now));
  enter(Stage::kDone, now);
}

Sample ProgramPhase::cut(Instant at) {
  Sample sample = context_.samples.cut(at);
  sample.measured = window_start_.has_value();
  sample.aligned = true;
  return sample;
}

void ProgramPhase::complete_and_record(Sample sample) {
  if (!sample.measured) return void(record(std::move(sample)));
  counters_.fill(sample);
  host_.fill(sample);
  items_.fill(sample, context_.samples.start() + Seconds(sample.end_seconds));
  sample.idle_watts = Level::steady(idle_watts_, sample.seconds);
  sample = sound_sample(record(std::move(sample)));
  working_.add(sample);
  window_.merge(sample);
}

void ProgramPhase::report(LiveRun& live) const {
  PhaseRun::report(live);
  if (window_start_) {
    live.step = fmt::format("running for {:.0f} s", window_.seconds);
  } else if (stage_ == Stage::kResting) {
    live.step = "settling";
  } else {
    live.step = stage_ >= Stage::kRunning ? "warming up" : "starting";
  }
}

}  // namespace jetwatt
