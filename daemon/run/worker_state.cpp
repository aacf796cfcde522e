#include "daemon/run/worker_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/analysis/measure/cliffs.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// Loading the CUDA libraries from an SD card is slow.
constexpr double kStartSeconds = 60;
constexpr double kLongestSetUpSeconds = 3600;
constexpr double kIterationsWithoutProgress = 5;

}  // namespace

WorkerState::WorkerState(Instant now, const workloads::Load& load, const GuardSettings& guard)
    : load_(load), stall_seconds_(guard.stall_seconds), started_(now) {
  expect_within(now, load.device == workloads::Device::kCpu ? 0 : kStartSeconds);
}

void WorkerState::expect_within(Instant now, double seconds) {
  heard_ = now;
  deadline_ = now + Seconds(stall_seconds_ + std::clamp(seconds, 0.0, kLongestSetUpSeconds));
}

Ending WorkerState::protocol_error(std::string_view what) const {
  return {Verdict::kFail,
          {"worker_protocol", fmt::format("the worker for {} {}: check that it is from the same release as jetwatt",
                                          load_.device_label(), what)}};
}

std::optional<Ending> WorkerState::on_report(Instant now, const workloads::Report& report) {
  return std::visit([&](const auto& body) { return on(now, body); }, report);
}

std::optional<Ending> WorkerState::on(Instant now, const workloads::Preparing& preparing) {
  if (ready_) return protocol_error("went back to its set-up");
  if (now - started_ > Seconds(kLongestSetUpSeconds)) return protocol_error("was still setting up after an hour");
  step_ = text::printable(preparing.step.substr(0, 40));
  expect_within(now, preparing.expected_seconds);
  return std::nullopt;
}

std::optional<Ending> WorkerState::on(Instant now, const workloads::Ready& ready) {
  if (ready_) return protocol_error("was ready twice");
  if (load_.kind == workloads::LoadKind::kGemm && std::min({ready.shape.m, ready.shape.n, ready.shape.k}) < 1) {
    return protocol_error("reported an empty matrix");
  }
  ready_ = ready;
  silent_since_ = now;
  batch_seconds_ = ready.product_seconds;
  latest_.stamp_seconds = taken_.stamp_seconds = now.time_since_epoch().count();
  expect_within(now, kIterationsWithoutProgress * ready.product_seconds);
  return std::nullopt;
}

std::optional<Ending> WorkerState::on(Instant now, const workloads::Progress& progress) {
  if (!ready_) return protocol_error("reported work before it was ready");
  if (progress.verified < latest_.verified || progress.wrong < latest_.wrong)
    return protocol_error("counted backwards");
  const Instant stamp{Seconds(progress.stamp_seconds)};
  if (stamp < started_ || stamp > now + Seconds(1)) return protocol_error("reported a time that is not now");
  if (progress.verified > latest_.verified) {
    // Iterations slow down when the board throttles.
    const double each = (now - heard_).count() / static_cast<double>(progress.verified - latest_.verified);
    expect_within(now, kIterationsWithoutProgress * std::max(ready_->product_seconds, each));
    const double overdue = overdue_seconds(stamp);
    stalled_seconds_ += overdue;
    // A stall says little of the next batch, but iterations that have become slow must stop counting as stalls.
    batch_seconds_ = overdue > 0 ? 2 * batch_seconds_
                                 : std::max(ready_->product_seconds, progress.busy_seconds - latest_.busy_seconds);
    silent_since_ = std::max(silent_since_, stamp);
    if (duty_ > 0) least_duty_ = duty_;
  }
  latest_ = progress;
  if (progress.wrong == 0) return std::nullopt;
  const auto& type = type_of(load_.kind);
  return Ending{
      Verdict::kFail,
      {"wrong_result",
       fmt::format("{} gave {} wrong {} in {}: suspect the supply, the cooling or the module itself",
                   load_.device_label(), progress.wrong, progress.wrong == 1 ? type.iteration : type.iterations,
                   progress.verified + progress.wrong)}};
}

std::optional<Ending> WorkerState::on(Instant, const workloads::Failure& failure) {
  using enum workloads::FailureKind;
  if (failure.kind == kWrongResult) ++latest_.wrong;
  const bool faulty = ready_ || failure.kind == kFault || failure.kind == kWrongResult;
  const Verdict mild = failure.kind == kUnsupported ? Verdict::kSkipped : Verdict::kInconclusive;
  return Ending{faulty ? Verdict::kFail : mild,
                {"load_failed", load_.device_label(), text::printable(failure.message.substr(0, 1000))}};
}

void WorkerState::on_pace(Instant now, double duty) {
  // A pause stops the clock. If it started it afresh, a hang would hide in a square wave.
  if (std::exchange(duty_, duty) == 0) {
    const auto pause = now - std::max(paused_, heard_);
    heard_ += pause;
    deadline_ += pause;
    silent_since_ += now - std::max(paused_, silent_since_);
  }
  if (duty > 0) least_duty_ = std::min(least_duty_, duty);
  if (duty == 0) paused_ = now;
}

double WorkerState::overdue_seconds(Instant until) const {
  constexpr double kShortestStallSeconds = 2;
  const double silent = ((duty_ == 0 ? std::min(until, paused_) : until) - silent_since_).count();
  const double due = batch_seconds_ / least_duty_;
  return ready_ && silent > kShortestStallSeconds + kIterationsWithoutProgress * due ? silent - due : 0;
}

double WorkerState::stalled_seconds(Instant now) const {
  return stalled_seconds_ + overdue_seconds(now);
}

std::optional<Ending> WorkerState::stalled(Instant now) const {
  if (duty_ == 0 || now < deadline_ + Seconds(product_seconds() / duty_ - product_seconds())) return std::nullopt;
  return Ending{Verdict::kFail,
                {"no_progress", fmt::format("{} made no progress for {:.0f} s: look for driver errors in `dmesg`",
                                            load_.device_label(), (now - heard_).count())}};
}

Work WorkerState::take_work() {
  const auto before = std::exchange(taken_, latest_);
  return {.seconds = std::max(latest_.stamp_seconds - before.stamp_seconds, 0.0),
          .verified = static_cast<double>(latest_.verified - before.verified),
          .wrong = static_cast<double>(latest_.wrong - before.wrong),
          .busy_seconds = latest_.busy_seconds - before.busy_seconds,
          .cycles = latest_.cycles - before.cycles,
          .cycle_seconds = latest_.cycle_seconds - before.cycle_seconds};
}

WorkloadResult WorkerState::describe() const {
  WorkloadResult workload;
  workload.device = load_.device_id();
  workload.details = details_for(load_.kind);
  workload.precision = load_.precision;
  workload.data = load_.data;
  auto* gemm = std::get_if<GemmDetails>(&workload.details);
  if (gemm != nullptr) gemm->shape = load_.shape;
  if (!ready_) return workload;
  workload.hardware = ready_->hardware;
  workload.accumulator = ready_->accumulator;
  workload.algorithm = ready_->algorithm;
  workload.product_operations = gemm != nullptr ? ready_->shape.operations() : ready_->product_operations;
  workload.product_bytes = ready_->product_bytes;
  workload.preempted_ratio = ready_->preempted_ratio;
  if (gemm != nullptr) {
    *gemm = {ready_->shape, ready_->layout, ready_->block, std::nullopt, ready_->tuned, ready_->timing, ready_->audit};
    if (gemm->timing && gemm->timing->median_seconds > 0)
      gemm->burst_ops_per_second = workload.product_operations / gemm->timing->median_seconds;
  }
  if (workload.transfer() != nullptr)
    workload.details = TransferDetails{ready_->transfers, find_cliffs(ready_->transfers)};
  return workload;
}

}  // namespace jetwatt
