#include "daemon/run/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/analysis/explain/curve.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/model/board.hpp"
#include "daemon/model/result.hpp"
#include "daemon/run/guards.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

constexpr Seconds kLeaseRenewal{0.5};
constexpr double kLeaseSeconds = 3;
// Just under the age at which a temperature is no longer fresh.
constexpr Seconds kLongestPause{1.75};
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
std::optional<std::string> put_hold_in_watts(Hold& hold, const RunContext& context) {
  if (!context.least_watts) return "a hold needs the module's power, which cannot be read: see `jetwatt status`";
  if (!hold.of_budget) return std::nullopt;
  if (!context.budget) return "no power budget is known to take a share of: give --budget, or the hold in watts";
  hold = {hold.value * context.budget->watts};
  return std::nullopt;
}

}  // namespace

Run::Run(Instant now, double timestamp_seconds, Plan plan, const RunSettings& settings, RunHost& host,
         Recording& recording)
    : plan_(std::move(plan)),
      settings_(settings),
      start_(now),
      context_{host, {recording, now, plan_.budget_watts ? plan_.budget_watts : settings.budget_watts}},
      result_{.start_timestamp_seconds = timestamp_seconds} {
  if (plan_.budget_watts) settings_.budget_watts = plan_.budget_watts;
}

void Run::start(Instant now, const Board& board) {
  observe(board);
  context_.ambient_celsius = plan_.ambient_celsius;
  spread_over_gpus(plan_, board);
  result_ = begin_result(plan_.kind, plan_.name, board, result_.start_timestamp_seconds, plan_.label);
  if (plan_.has_load() && board.zones.empty() && !plan_.unguarded) {
    end(now, {Verdict::kSkipped,
              "this machine shows no temperature, so nothing could stop a load that overheats it: "
              "see `jetwatt status`, or pass --unguarded to run without that guard"});
    return;
  }
  if (plan_.has_load() && board.zones.empty()) result_.notes.emplace_back("ran without a thermal guard");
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

void Run::on_board(Instant now, const Board& board) {
  end_if_suspended(now);
  if (finished_) return;
  observe(board);
  if (!admitted_) return admit(now);
  yield_if_asked(now);
  if (loading()) supervise(now);
  if (phase_) phase_->tick(now);
  step(now);
}

// After a suspension every reading is stale and the workers' leases have lapsed, which is no fault of the board.
void Run::end_if_suspended(Instant now) {
  const Instant last = std::exchange(last_event_, now);
  if (!phase_ || now - last < kLongestPause) return;
  end(last, {Verdict::kAborted, fmt::format("jetwatt was suspended or got no processor time for {:.0f} s, so it could "
                                            "not guard or measure the load",
                                            (now - last).count())});
}

void Run::supervise(Instant now) {
  if (const auto reason = thermal_stop(context_.board, settings_.guard, plan_.unguarded)) {
    return end(now, {Verdict::kFail, *reason});
  }
  for (const auto& worker : context_.workers) {
    if (const auto stall = worker.stalled(now)) return end(now, *stall);
  }
  if (now < next_lease_) return;
  next_lease_ = now + kLeaseRenewal;
  context_.host.tell_workers(workloads::Lease{kLeaseSeconds});
}

void Run::on_report(Instant now, std::size_t slot, const workloads::Report& report) {
  end_if_suspended(now);
  if (!phase_ || slot >= context_.workers.size()) return;
  auto& worker = context_.workers[slot];
  if (const auto ending = worker.on_report(now, report)) {
    return ending->verdict == Verdict::kSkipped ? skip_phase(now, ending->reason) : end(now, *ending);
  }
  if (const auto* ready = std::get_if<workloads::Ready>(&report)) {
    result_.simulated = result_.simulated || ready->hardware.simulated;
    for (const auto& note : ready->notes)
      add_note(fmt::format("{}: {}", phase_name(), text::printable(note.substr(0, 300))));
    phase_->tick(now);
    checkpoint();
  } else if (slot == 0 && std::holds_alternative<workloads::Progress>(report)) {
    phase_->on_product(worker.stamp());
    step(now);
  }
}

void Run::on_exit(Instant now, std::size_t slot, const std::string& how) {
  end_if_suspended(now);
  if (dying_workers_ > 0) {
    --dying_workers_;
    return step(now);
  }
  if (slot >= context_.workers.size()) return;
  --running_workers_;
  end(now, {Verdict::kFail, fmt::format("the worker for {} {}", context_.workers[slot].load().device_label(), how)});
}

void Run::end(Instant now, const Ending& ending) {
  if (result_.verdict) return;
  // The load stops first: the rest can wait.
  context_.host.kill_workers();
  result_.verdict = ending.verdict;
  result_.reasons.push_back(ending.reason);
  if (phase_) {
    phase_->break_off(now);
    close_phase();
  }
  stop_workers(now);
  step(now);
}

void Run::skip_phase(Instant now, const Note& reason) {
  phase_->break_off(now);
  close_phase();
  result_.phases.back().skipped = reason;
  stop_workers(now);
  step(now);
}

void Run::add_note(std::string note) {
  constexpr std::size_t kMostNotes = 100;
  auto& notes = result_.notes;
  if (notes.size() < kMostNotes && std::find(notes.begin(), notes.end(), Note(note)) == notes.end())
    notes.push_back(std::move(note));
}

// Moves on to whatever is due: the end of a phase, the next phase, the end of the run.
void Run::step(Instant now) {
  if (finished_) return;
  if (phase_) {
    if (!phase_->done()) return;
    close_phase();
    if (!keeps_workers()) stop_workers(now);
  }
  const bool over = result_.verdict || next_phase_ == plan_.phases.size();
  if (dying_workers_ > 0 && now < dying_deadline_) return;
  if (over) return finish(now);
  if (dying_workers_ > 0) {
    return end(now, {Verdict::kFail, "a worker could not be killed, so the GPU driver is stuck: see `dmesg`"});
  }
  if (!plan_.phases[next_phase_].mode || enter_mode(now)) begin_phase(now);
}

bool Run::enter_mode(Instant now) {
  const auto state = modes_.prepare(now, plan_.phases[next_phase_], context_.board, result_);
  if (state == ModeSteps::State::kPassedOver) ++next_phase_;
  if (state != ModeSteps::State::kInForce) return false;
  context_.clock_caps_hertz.clear();
  observe(Board(context_.board));
  return true;
}

bool Run::keeps_workers() const {
  if (next_phase_ == plan_.phases.size()) return false;
  const PhasePlan& next = plan_.phases[next_phase_];
  const PhasePlan& last = plan_.phases[next_phase_ - 1];
  return next.loads == last.loads && next.repeats == last.repeats && !next.mode;
}

void Run::begin_phase(Instant now) {
  if (const auto obstacle = aim_curve_hold(plan_, result_)) return end(now, {Verdict::kInconclusive, *obstacle});
  PhasePlan plan = plan_.phases[next_phase_];
  repeat_earlier_choice(plan, result_);
  if (plan.hold) {
    if (const auto obstacle = put_hold_in_watts(*plan.hold, context_))
      return end(now, {Verdict::kInconclusive, *obstacle});
    add_note(
        "a hold keeps the average power only: bursts still draw the full current, so it does not protect a supply");
  }
  if (context_.workers.empty() && !plan.loads.empty()) {
    if (const auto reason = thermal_stop(context_.board, settings_.guard, plan_.unguarded)) {
      return end(now, {Verdict::kFail, *reason});
    }
    for (const auto& load : plan.loads) {
      context_.host.start_worker(running_workers_++, load);
      context_.workers.emplace_back(now, load, settings_.guard);
    }
  }
  context_.analysis.begin_phase(result_);
  phase_.emplace(now, next_phase_++, plan, context_);
  checkpoint();
  phase_->tick(now);
}

void Run::close_phase() {
  result_.phases.push_back(phase_->result());
  phase_.reset();
}

void Run::stop_workers(Instant now) {
  context_.host.kill_workers();
  context_.workers.clear();
  context_.duty = 1;
  dying_workers_ += std::exchange(running_workers_, 0);
  dying_deadline_ = now + (result_.verdict || next_phase_ == plan_.phases.size() ? kExitAtEnd : kExitBetweenPhases);
  if (plan_.changes_mode()) dying_deadline_ = now + kExitBetweenPhases;  // The restore waits for them.
}

void Run::checkpoint() {
  RunResult draft = result_;
  if (phase_) draft.phases.push_back(phase_->result());
  context_.host.checkpoint(draft);
}

void Run::finish(Instant now) {
  finished_ = true;
  result_.seconds = (now - start_).count();
  modes_.finish(dying_workers_ > 0, result_);
  result_.supply = context_.supply.result();
  context_.host.compare_with_baseline(result_);
  conclude_run(result_, plan_, context_.board);
  context_.host.finish(result_);
}

LiveRun Run::live() const {
  LiveRun live{.kind = plan_.kind, .plan = plan_.name, .phase_number = next_phase_, .phase_count = plan_.phases.size()};
  live.simulated = result_.simulated;
  live.budget_watts = settings_.budget_watts;
  if (phase_) {
    phase_->report(live);
  } else if (finished_) {
    live.step = "finishing";
  } else if (!admitted_) {
    live.step = gates_ ? "checking the gates" : load_fresh_at_ ? "watching the GPU's other load" : "preparing";
  } else {
    live.step = plan_.changes_mode() && dying_workers_ == 0 ? "changing the mode" : "stopping the load";
  }
  return live;
}

}  // namespace jetwatt
