#include "tests/sim/virtual/virtual_host.hpp"

#include <algorithm>
#include <csignal>

#include "workloads/sustain.hpp"

namespace jetwatt::sim {
namespace {

constexpr double kBootSeconds = 1000;
constexpr int kProgramId = 100;
constexpr double kWorkerSetUpSeconds = 0.5;
// Keeps time moving where a wait is lost in rounding.
constexpr double kShortestStepSeconds = 1e-9;

}  // namespace

VirtualHost::VirtualHost(const Parameters& parameters, PowerSensor sensor)
    : machine_(parameters, kBootSeconds),
      sensors_(parameters, sensor),
      next_pass_seconds_(kBootSeconds + VirtualSensors::kPassSeconds) {
  sensors_.pass(machine_);
}

RunResult VirtualHost::run(const Plan& plan, const RunSettings& settings) {
  Recording recording;
  recording.observe(now(), sensors_.board());
  Run run(now(), 0, plan, settings, *this, recording);
  run.start(now(), sensors_.board());
  for (attend(run); !result_; attend(run)) {
    double wake_seconds = next_pass_seconds_;
    for (const Worker& worker : workers_) {
      if (worker.wake_seconds > machine_.now_seconds()) wake_seconds = std::min(wake_seconds, worker.wake_seconds);
    }
    const double seconds = std::min(wake_seconds - machine_.now_seconds(), machine_.seconds_to_next_finish());
    for (const Finished& finished : machine_.step(std::max(seconds, kShortestStepSeconds))) take(run, finished);
    if (machine_.now_seconds() < next_pass_seconds_) continue;
    next_pass_seconds_ += VirtualSensors::kPassSeconds;
    sensors_.pass(machine_);
    recording.observe(now(), sensors_.board());
    run.on_board(now(), sensors_.board());
    if (on_pass) on_pass(run);
  }
  return *std::exchange(result_, std::nullopt);
}

// Any call into the run may replace the workers.
void VirtualHost::attend(Run& run) {
  for (; !orders_.empty(); orders_.pop_front()) obey(run, orders_.front());
  if (first_frame_seconds_ && machine_.now_seconds() >= *first_frame_seconds_) {
    first_frame_seconds_.reset();
    machine_.submit(kProgramId, 1);
  }
  for (; exits_ > 0; --exits_) run.on_exit(now(), 0, {"worker_ended", "was killed"});
  for (std::size_t slot = 0; slot < workers_.size(); ++slot) {
    if (workers_[slot].wake_seconds > machine_.now_seconds()) continue;
    if (!std::exchange(workers_[slot].started, true)) run.on_report(now(), slot, set_up(slot));
    if (slot < workers_.size() && workers_[slot].product_seconds) feed(slot);
  }
}

void VirtualHost::obey(Run& run, ProgramOrder order) {
  if (order == ProgramOrder::kPrepare) return run.on_program(now(), now(), ProgramReady{});
  if (order == ProgramOrder::kStop) return end_program(run, 128 + SIGTERM);
  program_starts_.push_back(machine_.mode().id);
  machine_.open_application(kProgramId, program.frame);
  frames_left_ = program.frames;
  first_frame_seconds_ = machine_.now_seconds() + program.start_up_seconds;
  run.on_program(now(), now(), ProgramStarted{});
}

void VirtualHost::take_frame(Run& run) {
  if (--frames_left_ > 0) machine_.submit(kProgramId, 1);
  Tally counted{program.counts};
  counted.stamp({machine_.now_seconds()});
  if (!counted.empty()) run.on_program(now(), now(), counted);
  if (frames_left_ == 0) end_program(run, program.exit_status);
}

void VirtualHost::end_program(Run& run, int status) {
  machine_.close(kProgramId);
  first_frame_seconds_.reset();
  frames_left_ = 0;
  run.on_program(now(), now(), ProgramExited{});
  run.on_program(now(), now(), ProgramEnded{status});
}

void VirtualHost::enter(const BoardSetting& setting) {
  if (!saved_) saved_.emplace(machine_.mode().id, machine_.limits());
  if (const auto* mode = std::get_if<ModeSetting>(&setting)) {
    machine_.set_mode(mode->id);
    return machine_.set_pinned(mode->pinned);
  }
  auto [caps, original] = std::get<CapSetting>(setting);
  if (original) return machine_.set_limits(saved_->second);
  if (on_caps) on_caps(caps);
  machine_.set_pinned(false);
  set_caps(caps);
}

std::optional<std::string> VirtualHost::restore() {
  restored_under_work_ = restored_under_work_ || frames_left_ > 0 || !workers_.empty();
  const auto [mode, limits] = std::exchange(saved_, std::nullopt).value();
  machine_.set_mode(mode);
  machine_.set_limits(limits);
  return "back in mode " + std::to_string(mode);
}

workloads::Report VirtualHost::set_up(std::size_t slot) {
  try {
    const workloads::Ready ready = machine_.open(static_cast<int>(slot), workers_[slot].load);
    workers_[slot].product_seconds = ready.product_seconds;
    return ready;
  } catch (const workloads::LoadError& error) {
    return workloads::Failure{error.kind(), error.what()};
  }
}

void VirtualHost::feed(std::size_t slot) {
  Worker& worker = workers_[slot];
  const int most_in_flight = worker.duty >= 1 ? workloads::kBatchesInFlight : 1;
  if (worker.in_flight >= most_in_flight) return;
  worker.wake_seconds = machine_.now_seconds() + worker.pacer.wait_seconds(machine_.now_seconds(), worker.duty);
  if (worker.wake_seconds > machine_.now_seconds()) return;
  for (; worker.in_flight < most_in_flight; ++worker.in_flight) {
    machine_.submit(static_cast<int>(slot), workloads::batch_iterations(worker.duty, *worker.product_seconds));
  }
}

void VirtualHost::take(Run& run, const Finished& finished) {
  if (finished.id == kProgramId) return take_frame(run);
  const auto slot = static_cast<std::size_t>(finished.id);
  if (slot >= workers_.size() || workers_[slot].in_flight == 0) return;
  Worker& worker = workers_[slot];
  const workloads::Batch& batch = finished.batch;
  --worker.in_flight;
  worker.pacer.spend(batch.busy_seconds);
  worker.product_seconds = batch.busy_seconds / static_cast<double>(batch.verified + batch.wrong);
  workloads::add_batch(worker.totals, batch);
  if (batch.wrong == 0 && batch.end_seconds - worker.reported_seconds < workloads::kReportSeconds) return;
  worker.reported_seconds = batch.end_seconds;
  run.on_report(now(), slot, worker.totals);
}

void VirtualHost::start_worker(std::size_t, const workloads::Load& load) {
  workers_.push_back({.load = load, .wake_seconds = machine_.now_seconds() + kWorkerSetUpSeconds});
}

void VirtualHost::tell_workers(const workloads::Command& command) {
  const auto* pace = std::get_if<workloads::Pace>(&command);
  if (pace == nullptr) return;
  for (Worker& worker : workers_) worker.duty = pace->duty;
}

void VirtualHost::kill_workers() {
  for (std::size_t slot = 0; slot < workers_.size(); ++slot) machine_.close(static_cast<int>(slot));
  exits_ += std::exchange(workers_, {}).size();
}

void VirtualHost::record(const Sample& sample, const PhaseResult&) {
  if (on_sample) on_sample(sample);
}

}  // namespace jetwatt::sim
