// How a phase of the user's program turns what it has measured into its result.

#include <fmt/core.h>

#include "daemon/analysis/diagnose/program.hpp"
#include "daemon/analysis/measure/command_work.hpp"
#include "daemon/analysis/measure/doubts.hpp"
#include "daemon/run/program_phase.hpp"
#include "text/strings.hpp"

namespace jetwatt {

void ProgramPhase::conclude() {
  if (!context_.begun) return;
  RunResult& run = context_.result;
  const ProgramPlan& program = context_.plan.program;
  const bool exited_by_itself = ended_ && !description_.ended_early;
  const bool completed = exited_by_itself && ended_->status == 0 && !ended_->suspended && !program.resumed;
  if (run.command && window_start_) scope_items(completed);
  // Its exit is seen only at the next reading of its threads.
  if (ended_ && ended_->profiled_process_exited) item_scope_.of_command = true;
  PhaseRun::conclude();
  PhaseResult& phase = run.phases.back();
  if (context_.type().judges_board) {
    if (exited_by_itself) phase.exit_status = ended_->status;
    if (ended_ && ended_->suspended) phase.doubts.load = "the command was suspended for a while";
  } else if (run.command) {
    describe_command(*run.command, completed);
  }
  if (!window_start_) return;

  constexpr double kLagsInAShortRun = 10;
  if (const auto& power = context_.board.power; power && phase.seconds < kLagsInAShortRun * power->lag_seconds) {
    context_.add_note(
        {"short_run",
         fmt::format("the power sensor trails the load by {:.1f} s, so a run this short may have used more energy",
                     power->lag_seconds)});
  }
  if (const Level& turns = window_.counters_turn; turns && phase.module_energy_joules) {
    context_.add_note(
        {"power_estimated_in_turns",
         fmt::format("the GPU's counters raise its power, so for the {:.0f} s of their turns the power is "
                     "estimated from the second before; --counters off measures all of it",
                     turns.seconds)});
  }
  if (run.command && ended_ && ended_->suspended)
    context_.add_note({"suspended", "the command was suspended for a while, and that time is included"});
  if (ended_ && ended_->profiled_process_exited)
    context_.add_note(
        {"process_exited", "the profile ended early, as the process of --pid and its descendants had exited"});
  if (program.operations && completed && run.command) {
    rate_command(run, program, window_, context_.board);
  } else if (program.operations) {
    context_.add_note({"no_rate", "there is no rate, as the command did not finish its work in one recorded stretch"});
  }
  diagnose(phase);
  note_dropped_counts(phase);
  if (!after_exit_) return;
  const auto work = work_of_command(phase, context_.board.power ? context_.board.power->lag_seconds : 0);
  Sample with_alarms = window_;
  with_alarms.merge(*after_exit_);
  add_late_supply_limits(phase, with_alarms, work ? work->seconds : phase.seconds);
}

void ProgramPhase::describe_command(CommandResult& command, bool completed) const {
  const auto events_in = [](const Level& count) { return count ? std::optional(count.rise()) : std::nullopt; };
  if (ended_) command.exit_status = ended_->status;
  command.completed = completed;
  command.gpu_load_ratio = window_.gpu_load_ratio.known_mean();
  command.over_current_events = events_in(window_.over_current_events);
  command.under_voltage_events = events_in(window_.under_voltage_events);
}

ProgramPhase::FoundWork ProgramPhase::find_work(WorkingSpan counted) const {
  const auto own_cores = host_.busy_cores();
  FoundWork work{counters_.result(window_.seconds, own_cores, counted)};
  if (work.gpu) work.spans = work.gpu->working;
  if (work.spans.empty()) work.spans = without_start_up(working_part({}, {}, own_cores, window_.seconds), counted);
  if (work.spans.empty() && counted.end_seconds > counted.start_seconds) work.spans = {counted};
  return work;
}

Sample ProgramPhase::working_window(PhaseResult& phase, GpuResult& work) const {
  for (WorkingSpan& span : work.working) {
    span.start_seconds += phase.start_seconds;
    span.end_seconds += phase.start_seconds;
  }
  const auto& power = context_.board.power;
  const auto window = working_.window(work.working, power ? power->lag_seconds : 0);
  if (!window) return window_;
  phase.working = measure_working_power(phase, *window, work.working_seconds);
  return *window;
}

void ProgramPhase::measure_program(PhaseResult& phase, const std::vector<WorkingSpan>& working) const {
  phase.host = host_.result(working);
  auto in_run = working.empty() ? std::vector<WorkingSpan>{{0, window_.seconds}} : working;
  for (WorkingSpan& span : in_run)
    span = {span.start_seconds + phase.start_seconds, span.end_seconds + phase.start_seconds};
  phase.trace = trace_.result(in_run);
  if (const auto& failure = trace_.failure())
    context_.add_note({"not_traced", "the command, or a process of it, was not traced", *failure});
}

void ProgramPhase::note_counters(const PhaseResult& phase, const std::optional<GpuResult>& work) const {
  if (heard_.failure && phase.gpu) {
    context_.add_note(
        {"counters_stopped", "the GPU's hardware counters cover only a part of the run", *heard_.failure});
  } else if (heard_.failure) {
    context_.add_note({"no_counters", "the GPU's hardware counters were not read", *heard_.failure});
  } else if (heard_.hardware && !phase.gpu && work && work->working_seconds > 0) {
    context_.add_note({"counters_missed",
                       "no turn of the GPU's hardware counters saw the program work: let it work for 15 s or more"});
  }
}

void ProgramPhase::diagnose(PhaseResult& phase) const {
  // Tuning a model can load the GPU as much as the work does, but has neither counts nor a rhythm.
  WorkingSpan counted = pace_.counted_span().value_or(WorkingSpan{});
  if (const auto spans = find_work(counted).spans; !spans.empty()) {
    const WorkingSpan whole{spans.front().start_seconds, spans.back().end_seconds};
    if (const auto rhythm = pace_.result(whole, window_.seconds)) {
      phase.pace = *rhythm;
      counted = {rhythm->start_seconds, whole.end_seconds};
    }
  }
  auto [work, working] = find_work(counted);
  measure_program(phase, working);
  if (phase.trace && work && work->counted_seconds <= 0 && !working.empty())
    compare_with_load(*phase.trace, work->busy_ratio);
  const Sample window = sound_window(work ? working_window(phase, *work) : window_, phase.doubts);
  if (heard_.hardware && work && work->counted_seconds > 0) phase.gpu = work;
  note_counters(phase, work);
  // What ran before a profile, or before the rest of a command, is the program itself.
  const ProgramPlan& program = context_.plan.program;
  if (phase.gpu && context_.result.command && !program.resumed)
    phase.conditions.idle_gpu_load_ratio = counters_.busy_before_ratio();
  if (phase.seconds >= kLeastJudgedSeconds && works_elsewhere(phase, window)) {
    context_.add_note(
        {"work_elsewhere",
         "the program's own threads hardly ran, while other programs kept the CPU busy. If its work on the CPU "
         "and the GPU is done in a container, measure that with `jetwatt profile --pid PID`"});
  }
  diagnose_program(phase,
                   {work, seconds_in(working), heard_.hardware, program.precision,
                    ended_ ? ended_->frameworks : std::vector<Framework>{}, context_.result.command.has_value()},
                   window);
}

void ProgramPhase::scope_items(bool completed) {
  item_scope_ = {.of_command = true, .whole_command = completed};
  if (ended_) item_scope_.counted_once_each = ended_->counted_once_each;
  // A framework can have more threads than a short run has frames.
  std::erase_if(item_scope_.counted_once_each, [&](const std::string& item) { return pace_.has_rhythm(item); });
  if (ended_ && ended_->suspended) item_scope_.refusal = "the command was suspended for a while";
  Tally declared;
  declared.add({context_.plan.program.counts});
  if (completed) {
    item_scope_.declared = declared.items;
    context_.host.count(declared.since(items_.totals()));
  } else if (!declared.empty()) {
    context_.add_note({"declared_counts_unused",
                       "--count gives no figures, as the command did not finish its work in one recorded stretch"});
  }
}

void ProgramPhase::note_dropped_counts(const PhaseResult& phase) const {
  std::vector<std::string> dropped;
  for (const auto& [reason, lines] : items_.totals().dropped)
    dropped.push_back(fmt::format("{:.0f} {}", lines, reason));
  if (dropped.empty()) return;
  const Note note("counts_dropped",
                  fmt::format("StatsD lines were dropped ({}): send counters such as frame:32|c, with at most {} "
                              "names, and timers such as infer:12.5|ms, with at most {}",
                              text::join(dropped, ", "), kMostItemNames, kMostTimerNames));
  context_.add_note(context_.plan.phases.size() > 1 ? note.in_phase(phase.name) : note);
}

}  // namespace jetwatt
