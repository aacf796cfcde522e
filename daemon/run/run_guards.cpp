// The part of Run that decides whether it may have the board, and go on having it.
#include <fmt/core.h>
#include <algorithm>

#include "daemon/analysis/diagnose/limiter.hpp"
#include "daemon/analysis/diagnose/warnings.hpp"
#include "daemon/analysis/measure/sensor_review.hpp"
#include "daemon/run/run.hpp"

namespace jetwatt {
namespace {

constexpr Seconds kLeaseRenewal{0.5};
constexpr double kLeaseSeconds = 3;
// Just under the age at which a temperature is no longer fresh.
constexpr Seconds kLongestPause{1.75};

bool is_heat_warning(const Note& note) {
  return note.code == "near_guard";
}

bool loads_a_gpu(const Plan& plan) {
  return std::any_of(plan.phases.begin(), plan.phases.end(), [](const PhasePlan& phase) {
    return std::any_of(phase.loads.begin(), phase.loads.end(),
                       [](const workloads::Load& load) { return load.device == workloads::Device::kCuda; });
  });
}

}  // namespace

void Run::admit(Instant now) {
  if (const auto inhibit = context_.host.inhibit())
    return end(now, {Verdict::kSkipped, inhibit->after("gate inhibit")});
  if (plan_.scheduled && !pass_gates(now)) return;
  if (!read_foreign_load(now)) return;
  admitted_ = true;
  if (const auto* zone = context_.board.hottest_zone()) context_.start_celsius = zone->celsius;
  if (const auto volts = context_.board.input_volts(); volts && possible_volts(*volts))
    result_.start_input_volts = volts;
  step(now);
}

// A busy reading may be left over from a program that has just ended, so the run waits, then measures for a second.
bool Run::read_foreign_load(Instant now) {
  if (!load_fresh_at_) {
    context_.idle_gpu_load_ratio = context_.board.gpu_load_ratio();
    const bool busy = context_.idle_gpu_load_ratio.value_or(0) >= kLeastForeignLoad;
    if (!busy || gates_ || !loads_a_gpu(plan_)) return true;
    load_fresh_at_ = now + Seconds(context_.board.gpu_load_lag_seconds());
    checkpoint();
  }
  // The wait has no samples, so only checkpoints tell how far a run got that is cut off in it.
  constexpr double kCheckpointSeconds = 0.5;
  if (const double seconds = (now - context_.samples.start()).count();
      seconds >= result_.seconds + kCheckpointSeconds) {
    result_.seconds = seconds;
    checkpoint();
  }
  if (now <= *load_fresh_at_) context_.samples.cut(now);
  if (now < *load_fresh_at_ + Seconds(1)) return false;
  context_.idle_gpu_load_ratio = context_.samples.cut(now).gpu_load_ratio.known_mean();
  return true;
}

bool Run::pass_gates(Instant now) {
  if (!gates_) {
    const Precheck precheck = context_.host.precheck();
    if (precheck.refusal) end(now, {Verdict::kSkipped, *precheck.refusal});
    if (precheck.refusal || precheck.pending) return false;
    gates_.emplace(now, settings_.gates);
  }
  const auto finding = gates_->observe(now, context_.board);
  if (!finding) return false;
  for (const auto& note : finding->notes) context_.add_note({"gate_not_applied", note});
  if (const auto& refusals = finding->refusals; !refusals.empty()) {
    for (std::size_t i = 0; i + 1 < refusals.size(); ++i) result_.reasons.emplace_back("gate", refusals[i]);
    end(now, {Verdict::kSkipped, {"gate", refusals.back()}});
    return false;
  }
  context_.samples.cut(now);  // The wait belongs to no phase.
  return true;
}

void Run::yield_if_asked(Instant now) {
  if (!phases_left()) return;  // The work is done, and has earned its verdict.
  auto reason = context_.host.inhibit();
  if (const auto pressure = memory_pressure(context_.board, settings_.gates); pressure && !reason && plan_.scheduled)
    reason = Note("low_memory", *pressure);
  if (reason) end(now, {Verdict::kAborted, reason->after("yielded")});
}

// After a suspension every reading is stale and the workers' leases have lapsed, which is no fault of the board.
void Run::end_if_suspended(Instant now) {
  constexpr Seconds kNoticedPause{1};
  constexpr Seconds kTimeToReadAgain{0.5};
  const Instant last = std::exchange(last_event_, now);
  if (!context_.type().judges_board) {
    if (now - last > kNoticedPause) readings_fresh_at_ = now + kTimeToReadAgain;
  } else if (phase_ && now - last >= kLongestPause) {
    const auto words = fmt::format(
        "jetwatt was suspended or got no processor time for {:.0f} s, so it could not guard or measure the load",
        (now - last).count());
    end(planned().program ? now : last, {Verdict::kAborted, {"suspended", words}});
  }
}

// Asked before any work starts, and with each reading while it runs.
std::optional<Ending> Run::heat_ending(Instant now) {
  const Board& board = context_.board;
  if (!context_.type().judges_board) warn_of_heat(now);
  const bool guarded = context_.type().judges_board || plan_.program.guarded;
  const bool readings_are_late = board.zones.empty() && now < readings_fresh_at_;
  const auto reason =
      guarded && !readings_are_late ? thermal_stop(board, settings_.guard, plan_.unguarded) : std::nullopt;
  // A program that is running already is ended once its phase has begun.
  if (!reason || (plan_.program.resumed && !context_.begun)) return std::nullopt;
  std::erase_if(result_.notes, is_heat_warning);
  const Note note("thermal_guard", *reason);
  if (context_.type().judges_board) return Ending{Verdict::kFail, note};
  if (context_.begun) return Ending{Verdict::kFail, note.after("the guard ended the command")};
  return Ending{board.zones.empty() ? Verdict::kSkipped : Verdict::kFail, note.after("the command was not started")};
}

void Run::warn_of_heat(Instant now) {
  constexpr Seconds kBetweenWarnings{60};
  auto words = near_guard(context_.board, settings_.guard);
  if (!words || now < next_heat_warning_) return;
  next_heat_warning_ = now + kBetweenWarnings;
  if (plan_.program.guarded) {
    *words += ", where the command will be ended";
  } else {
    *words += result_.command ? ": check the cooling, or pass --guard to have the command ended there"
                              : ": check the cooling";
  }
  context_.host.warn(*words);
  std::erase_if(result_.notes, is_heat_warning);
  context_.add_note({"near_guard", *words});
}

void Run::watch_fan(Instant now) {
  fan_stalled_at_ = fan_is_stalled(context_.board) ? std::optional(fan_stalled_at_.value_or(now)) : std::nullopt;
  if (fan_stalled_at_ && now - *fan_stalled_at_ >= Seconds(kShortestFanStallSeconds))
    context_.add_note({"fan_stalled", kFanStallWords});
}

void Run::supervise(Instant now) {
  if (const auto ending = heat_ending(now)) return end_work(now, *ending);
  for (const auto& worker : context_.workers) {
    if (const auto stall = worker.stalled(now)) return end_work(now, *stall);
  }
  if (now < next_lease_) return;
  next_lease_ = now + kLeaseRenewal;
  context_.host.tell_workers(workloads::Lease{kLeaseSeconds});
}

}  // namespace jetwatt
