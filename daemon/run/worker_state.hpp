#pragma once

#include "daemon/model/result.hpp"
#include "daemon/model/sample.hpp"
#include "daemon/model/settings.hpp"
#include "daemon/model/time.hpp"

namespace jetwatt {

// Why a run ends before its plan does.
struct Ending {
  Verdict verdict = Verdict::kFail;
  Note reason;
};

// What the supervisor knows of one worker. It takes nothing on trust: a report that cannot be true ends the run.
class WorkerState {
 public:
  WorkerState(Instant now, const workloads::Load& load, const GuardSettings& guard);

  // A verdict of "skipped" ends only the phase: the device cannot run this load.
  std::optional<Ending> on_report(Instant now, const workloads::Report& report);
  void on_pace(Instant now, double duty);
  std::optional<Ending> stalled(Instant now) const;
  // The time so far in which iterations were due and none came. Pauses of the plan do not count.
  double stalled_seconds(Instant now) const;

  // The work since the last call.
  Work take_work();
  WorkloadResult describe() const;

  const workloads::Load& load() const { return load_; }
  bool ready() const { return ready_.has_value(); }
  double product_seconds() const { return ready_ ? ready_->product_seconds : 0; }
  const std::string& step() const { return step_; }
  Instant stamp() const { return Instant(Seconds(latest_.stamp_seconds)); }

 private:
  std::optional<Ending> on(Instant now, const workloads::Preparing& preparing);
  std::optional<Ending> on(Instant now, const workloads::Ready& ready);
  std::optional<Ending> on(Instant now, const workloads::Progress& progress);
  std::optional<Ending> on(Instant now, const workloads::Failure& failure);
  Ending protocol_error(std::string_view what) const;
  void expect_within(Instant now, double seconds);
  double overdue_seconds(Instant until) const;

  workloads::Load load_;
  double stall_seconds_;
  std::string step_ = "starting";
  Instant started_;
  Instant heard_;
  Instant deadline_;
  Instant paused_;
  double duty_ = 1;
  Instant silent_since_;      // The last iteration's end, moved on by each pause since.
  double least_duty_ = 1;     // Since then, and above 0.
  double batch_seconds_ = 0;  // What the last report's iterations should take without pauses.
  double stalled_seconds_ = 0;
  std::optional<workloads::Ready> ready_;
  workloads::Progress latest_;
  workloads::Progress taken_;
};

}  // namespace jetwatt
