#include "daemon/run/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/run/counting_phase.hpp"
#include "daemon/run/load_phase.hpp"
#include "daemon/run/program_phase.hpp"
#include "daemon/run/timed_program_phase.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// The next load needs the memory of the last one. The end of a run need not wait as long.
constexpr Seconds kExitBetweenPhases{10};
constexpr Seconds kExitAtEnd{0.5};

void spread_over_gpus(Plan& plan, const Board& board) {
  for (auto& phase : plan.phases) {
    std::vector<workloads::Load> loads;
    for (auto load : phase.loads) {
      const bool every = load.gpu == kEveryGpu;
      const bool several = every && load.device == workloads::Device::kCuda;
      const int copies = several ? std::max(static_cast<int>(board.gpus.size()), 1) : 1;
      for (int i = 0; i < copies; ++i) {
        if (every) load.gpu = i;
        loads.push_back(load);
      }
    }
    phase.loads = std::move(loads);
  }
}

void repeat_earlier_choice(PhasePlan& plan, const RunResult& run) {
  for (const auto& phase : run.phases) {
    if (phase.name != plan.repeats || phase.skipped || phase.workloads.empty() || plan.loads.empty()) continue;
    const auto& earlier = phase.workloads.front();
    auto& load = plan.loads.front();
    if (earlier.gemm() == nullptr) continue;
    load.shape = earlier.gemm()->shape;
    load.sizing = workloads::Sizing::kExact;
    if (load.block && load.block != workloads::kNoBlocks && earlier.gemm()->block) load.block = earlier.gemm()->block;
    if (load.tune == workloads::Tune::kOff) continue;
    load.layout = earlier.gemm()->layout.value_or("");
    load.algorithm = earlier.algorithm.value_or("");
    if (!load.block) load.block = earlier.gemm()->block.value_or(workloads::kNoBlocks);
  }
}

// Returns why it cannot be held, if it cannot.
std::optional<Note> put_hold_in_watts(Hold& hold, const RunContext& context) {
  if (!context.least_watts)
    return Note("no_power", "a hold needs the module's power, which cannot be read: see `jetwatt status`");
  if (!hold.of_budget) return std::nullopt;
  if (!context.budget)
    return Note("no_budget", "no power budget is known to take a share of: give --budget, or the hold in watts");
  hold = {hold.value * context.budget->watts};
  return std::nullopt;
}

// A suspension is told only when the command ends, so it may have been in any phase since its start.
void doubt_phases_of_command(RunResult& run) {
  for (auto phase = run.phases.rbegin(); phase != run.phases.rend() && phase->ran_command; ++phase)
    phase->doubts.load = "the command was suspended for a while";
}

}  // namespace

Run::Run(Instant now, double timestamp_seconds, Plan plan, const RunSettings& settings, RunHost& host,
         Recording& recording)
    : settings_(settings),
      context_{.host = host,
               .recording = recording,
               .samples = {recording, now, plan.budget_watts ? plan.budget_watts : settings.budget_watts},
               .plan = std::move(plan),
               .result = {.start_timestamp_seconds = timestamp_seconds}},
      last_event_(now) {
  if (plan_.budget_watts) settings_.budget_watts = plan_.budget_watts;
  context_.begun = context_.type().judges_board;
}

void Run::start(Instant now, const Board& board) {
  observe(board);
  spread_over_gpus(plan_, board);
  result_ = begin_result(plan_.kind, plan_.name, board, result_.start_timestamp_seconds, plan_.label);
  if (context_.type().work == RunType::kCommand) {
    result_.command = CommandResult{.line = shown_command_line(plan_.program.line),
                                    .operations = plan_.program.operations,
                                    .traced = plan_.program.traced};
  }
  if (plan_.program.traced)
    context_.add_note(
        {"traced",
         "tracing may have slowed the command, so this run is not judged against a baseline and cannot be one"});
  if (plan_.program.resumed)
    context_.add_note({"resumed", "the daemon that recorded the start went away, so this is only the rest"});
  if (plan_.has_work() && board.zones.empty() && context_.type().judges_board) {
    if (!plan_.unguarded) {
      return end(now, {Verdict::kSkipped,
                       {"no_temperature",
                        "this machine shows no temperature, so nothing could stop a load that overheats it: "
                        "see `jetwatt status`, or pass --unguarded to run without that guard"}});
    }
    context_.add_note({"unguarded", "ran without a thermal guard"});
  }
  admit(now);
}

void Run::observe(const Board& board) {
  context_.board = board;
  context_.board.measured_costs = settings_.measured_costs;
  for (const auto& clock : board.clocks) {
    if (!clock.max_hertz) continue;
    double& cap = context_.clock_caps_hertz[clock.name];
    cap = std::max(cap, *clock.max_hertz);
  }
  if (const auto watts = board.module_watts())
    context_.least_watts = std::min(context_.least_watts.value_or(*watts), *watts);
  context_.budget = main_budget(board, settings_.budget_watts);
}

// A run that judges the board is ended by such a pause instead.
void Run::note_pause(Instant now) {
  constexpr Seconds kLongestGapInRecording{2};
  const Seconds pause = now - last_event_;
  if (pause < kLongestGapInRecording || context_.type().judges_board || !program_ready_ || finished_ ||
      std::exchange(paused_, true))
    return;
  context_.add_note(
      {"recording_paused", fmt::format("the recording has a gap of {:.0f} s, in which jetwatt was suspended or got no "
                                       "processor time",
                                       pause.count())});
}

void Run::on_board(Instant now, const Board& board) {
  note_pause(now);
  end_if_suspended(now);
  if (finished_) return;
  observe(board);
  if (!admitted_) return admit(now);
  yield_if_asked(now);
  watch_fan(now);
  if (phase_ && phase_->needs_guard()) supervise(now);
  if (phase_ && planned().cap_setting() != nullptr) watch_caps(now);
  if (phase_) phase_->tick(now);
  step(now);
}

void Run::on_report(Instant now, std::size_t slot, const workloads::Report& report) {
  constexpr std::size_t kLongestWorkerNote = 300;
  end_if_suspended(now);
  if (!phase_ || slot >= context_.workers.size()) return;
  auto& worker = context_.workers[slot];
  if (const auto ending = worker.on_report(now, report)) {
    if (ending->verdict != Verdict::kSkipped) return end_work(now, *ending);
    phase_->break_off(now);
    close_phase();
    result_.phases.back().skipped = ending->reason;
    plan_next_phase();
    stop_work(now);
    step(now);
  } else if (const auto* ready = std::get_if<workloads::Ready>(&report)) {
    result_.simulated = result_.simulated || ready->hardware.simulated;
    for (const auto& words : ready->notes) {
      const Note note("from_worker", "", text::printable(words.substr(0, kLongestWorkerNote)));
      context_.add_note(note.in_phase(planned().name));
    }
    phase_->tick(now);
    checkpoint();
  } else if (slot == 0 && std::holds_alternative<workloads::Progress>(report)) {
    phase_->on_product(worker.stamp());
    step(now);
  }
}

void Run::on_exit(Instant now, std::size_t slot, Note how) {
  end_if_suspended(now);
  if (dying_workers_ > 0) {
    --dying_workers_;
    return step(now);
  }
  if (slot >= context_.workers.size()) return;
  --running_workers_;
  how.text = fmt::format("the worker for {} {}", context_.workers[slot].load().device_label(), how.text);
  end_work(now, {Verdict::kFail, how});
}

void Run::on_program(Instant now, Instant at, const ProgramEvent& event) {
  note_pause(now);
  end_if_suspended(now);
  if (std::holds_alternative<ProgramEnded>(event) || std::holds_alternative<ProgramNotStarted>(event)) {
    context_.program_runs_on = false;
    if (const auto* ended = std::get_if<ProgramEnded>(&event); ended != nullptr && ended->suspended)
      doubt_phases_of_command(result_);
    if (std::exchange(program_is_ending_, false)) return step(now);
  }
  if (!phase_) return;
  if (const auto* failure = std::get_if<ProgramNotStarted>(&event)) {
    if (result_.command) result_.command->exit_status = failure->status;
    phase_->break_off(now);
    return end_work(now, {Verdict::kFail, {"not_started", "the command could not be started: " + failure->cause}});
  }
  if (std::holds_alternative<ProgramReady>(event)) program_ready_ = true;
  phase_->on_program(at, event);
  if (std::holds_alternative<ProgramStarted>(event)) checkpoint();
  step(now);
}

void Run::end(Instant now, const Ending& ending) {
  if (context_.type().judges_board) return end_work(now, ending);
  if (finished_) return;
  result_.reasons.push_back(ending.reason);
  // The caller still has a program that has not started, and can have it recorded anew.
  if (context_.begun && !result_.verdict) result_.verdict = ending.verdict;
  if (result_.verdict == Verdict::kInterrupted) result_.board_restarted = false;
  if (phase_) phase_->break_off(now);
  if (phase_) close_phase();
  finish(now);
}

void Run::stop(Instant now) {
  const Note stopped("stopped", "stopped by `jetwatt stop`");
  // The command's own status then tells what became of it, so the run needs no verdict.
  if (!context_.type().judges_board && phase_ && phase_->stop_program()) return context_.add_note(stopped);
  end_work(now, {Verdict::kAborted, stopped});
}

void Run::end_work(Instant now, const Ending& ending) {
  if (!result_.verdict && !finished_) {
    // The load stops first: the rest can wait.
    context_.host.kill_workers();
    result_.verdict = ending.verdict;
    result_.reasons.push_back(ending.reason);
    if (phase_ && !phase_->stop_program()) {
      phase_->break_off(now);
      close_phase();
    }
    stop_work(now);
  }
  step(now);
}

// Moves on to whatever is due: the end of a phase, the next phase, the end of the run.
void Run::step(Instant now) {
  if (finished_) return;
  if (phase_) {
    if (!phase_->done()) return;
    close_phase();
    if (!context_.begun) return finish(now);
    plan_next_phase();
    if (!keeps_work()) stop_work(now);
  }
  if ((dying_workers_ > 0 || program_is_ending_) && now < dying_deadline_) return;
  if (program_is_ending_ && !plan_.search && !result_.verdict) {
    result_.verdict = Verdict::kInconclusive;
    result_.reasons.emplace_back("command_ended", "the command did not end when it was told to: it may be suspended");
  }
  if (result_.verdict || !phases_left()) return finish(now);
  if (dying_workers_ > 0) {
    return end_work(now, {Verdict::kFail,
                          {"worker_stuck", "a worker could not be killed, so the GPU driver is stuck: see `dmesg`"}});
  }
  if (!planned().setting || enter_setting(now)) begin_phase(now);
}

bool Run::enter_setting(Instant now) {
  const auto state = setting_steps_.prepare(now, planned(), context_.board, result_);
  const bool work_goes_on = !context_.workers.empty() || context_.program_runs_on;
  if (state == SettingSteps::State::kPassedOver) {
    plan_next_phase();
    if (work_goes_on) stop_work(now);
    return false;
  }
  // Work is guarded only within a phase, so that begins at once, and waits for the caps while it settles.
  context_.awaits_caps = state == SettingSteps::State::kWaiting;
  if (context_.awaits_caps && !work_goes_on) return false;
  if (!work_goes_on) context_.samples.cut(now);  // The change belongs to no phase.
  context_.clock_caps_hertz.clear();
  observe(Board(context_.board));
  setting_steps_.begin_phase();
  return true;
}

void Run::watch_caps(Instant now) {
  if (caps_fault_) return;
  caps_fault_ = setting_steps_.watch_caps(now, *planned().cap_setting(), context_.board);
  if (caps_fault_ && !phase_->stop_program()) phase_->break_off(now);
  if (!context_.awaits_caps || !setting_steps_.caps_confirmed()) return;
  context_.awaits_caps = false;
  context_.clock_caps_hertz.clear();
  observe(Board(context_.board));
}

void Run::begin_phase(Instant now) {
  PhasePlan plan = planned();
  repeat_earlier_choice(plan, result_);
  if (plan.hold) {
    if (const auto obstacle = put_hold_in_watts(*plan.hold, context_))
      return end_work(now, {Verdict::kInconclusive, *obstacle});
    context_.add_note(
        {"hold_is_average",
         "a hold keeps the average power only: bursts still draw the full current, so it does not protect a supply"});
  }
  if (plan.program || (context_.workers.empty() && !plan.loads.empty())) {
    if (const auto ending = heat_ending(now)) return end_work(now, *ending);
    for (const auto& load : plan.loads) {
      context_.host.start_worker(running_workers_++, load);
      context_.workers.emplace_back(now, load, settings_.guard);
    }
  }
  if (plan.program && plan.program->runs_on && plan_.search) {
    phase_ = std::make_unique<CountingPhase>(now, plan, context_);
  } else if (plan.program && plan.program->runs_on) {
    phase_ = std::make_unique<TimedProgramPhase>(now, plan, context_);
  } else if (plan.program) {
    phase_ = std::make_unique<ProgramPhase>(plan, context_);
  } else {
    phase_ = std::make_unique<LoadPhase>(now, plan, context_);
  }
  checkpoint();
  phase_->tick(now);
}

void Run::close_phase() {
  std::exchange(phase_, nullptr)->conclude();
  if (const auto fault = std::exchange(caps_fault_, std::nullopt)) {
    result_.phases.back().skipped = fault->note;
    result_.phases.back().caps = fault->in_force;
  }
}

void Run::plan_next_phase() {
  const auto plan_next = context_.type().plan_next;
  if (result_.verdict || plan_next == nullptr) return;
  const std::size_t trials = result_.search ? result_.search->trials.size() : 0;
  const std::size_t notes = result_.notes.size();
  if (const auto obstacle = plan_next(plan_, result_)) {
    result_.verdict = Verdict::kInconclusive;
    result_.reasons.push_back(*obstacle);
  }
  if (result_.search) tell_of_search(trials, notes);
}

bool Run::keeps_work() const {
  if (result_.verdict || !phases_left() || result_.phases.empty()) return false;
  const PhasePlan& last = plan_.phases[result_.phases.size() - 1];
  return planned().loads == last.loads && planned().repeats == last.repeats &&
         planned().program.has_value() == last.program.has_value() &&
         (!planned().setting || planned().cap_setting() != nullptr);
}

void Run::stop_work(Instant now) {
  context_.host.kill_workers();
  context_.workers.clear();
  context_.duty = 1;
  if (context_.program_runs_on && !std::exchange(program_is_ending_, true))
    context_.host.tell_program(ProgramOrder::kStop);
  dying_workers_ += std::exchange(running_workers_, 0);
  // The settings are put back only once the work has gone, and the user's program gets its time to clean up.
  const bool waits = context_.type().changes_settings || program_is_ending_ || (!result_.verdict && phases_left());
  dying_deadline_ = now + (waits ? kExitBetweenPhases : kExitAtEnd);
}

void Run::checkpoint() {
  if (!context_.begun) return;
  RunResult draft = result_;
  if (phase_) draft.phases.push_back(phase_->result());
  context_.host.checkpoint(draft);
}

void Run::finish(Instant now) {
  finished_ = true;
  // A run that only watches ends with the program.
  const Instant end = context_.type().judges_board ? now : context_.samples.last_cut();
  result_.seconds = (end - context_.samples.start()).count();
  if (paused_ && result_.command) result_.command->completed = false;
  setting_steps_.finish(dying_workers_ > 0, result_);
  if (!context_.type().changes_settings) context_.analysis.name_power_mode(result_);
  result_.supply = context_.supply.result();
  if (context_.type().work == RunType::kLoads) context_.host.compare_with_baseline(result_);
  conclude_run(result_, plan_, context_.board);
  context_.host.finish(result_);
}

}  // namespace jetwatt
