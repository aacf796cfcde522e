#include "daemon/analysis/diagnose/limiter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <set>

#include "daemon/analysis/diagnose/throttling.hpp"

namespace jetwatt {
namespace {

using enum Limiter;

using Evidence = std::vector<std::string>;

// A loss of the clock or of time is named from this share on, even beside a larger one of the kernel: it is what an
// owner can mend, and no library GEMM reaches the peak.
constexpr double kLeastNamedLoss = 0.03;

double lost_to(const Losses& losses, Limiter cause) {
  return losses.contains(cause) ? losses.at(cause) : 0;
}

// The mode's loss as a share of the time, and any other as a share of the time that the mode leaves.
Losses loss_ratios(Losses losses, double seconds) {
  const double left_seconds = seconds - lost_to(losses, kModeCap);
  for (auto& [cause, lost] : losses) lost /= cause == kModeCap ? seconds : left_seconds;
  return losses;
}

std::optional<Limiter> costliest(const Losses& ratios, std::initializer_list<Limiter> causes) {
  const Limiter worst = *std::ranges::max_element(causes, {}, [&](Limiter cause) { return lost_to(ratios, cause); });
  return lost_to(ratios, worst) >= kLeastNamedLoss ? std::optional(worst) : std::nullopt;
}

Limiter choose_limiter(const WorkloadResult& workload, const Sample& window, const Conditions& conditions,
                       const Losses& ratios) {
  if (lost_to(ratios, kPaced) >= kLeastNamedLoss) return kPaced;
  const auto& gap = workload.gap;
  const Limiter own = gap ? costliest(ratios, {kKernel, kMemory, kSmallKernels}).value_or(kKernel)
                          : cause_of_kernel_share(window, workload, conditions, 0);
  // A faster clock does little for a load that waits for memory or for launches.
  const auto outweighs_size = [&](Limiter cause) {
    return own == kKernel || (gap && (gap->kernel >= kGoodKernel || lost_to(ratios, cause) >= 1 - gap->kernel));
  };
  // What sets this run apart comes before what any full load on this GPU meets.
  const auto fault = costliest(ratios, {kThermal, kOverCurrent, kUnderVoltage, kContention});
  const bool governed =
      costliest(ratios, {kGovernor}) && own != kSmallKernels && (own != kMemory || outweighs_size(kGovernor));
  if (fault) return governed ? *costliest(ratios, {*fault, kGovernor}) : *fault;
  const auto usual = costliest(ratios, {kPowerCap, kDroop, kUnknown});
  if (governed) return *costliest(ratios, {usual.value_or(kGovernor), kGovernor});
  if (usual && outweighs_size(*usual)) return *usual;

  if (!workload.counted_clock_hertz && window.thermally_throttled.mean >= kLeastNamedLoss) return kThermal;
  if (std::holds_alternative<BandwidthDetails>(workload.details)) return kMemory;
  if (!gap) return own == kKernel ? kUnknown : own;
  const bool mode_capped = lost_to(ratios, kModeCap) >= kLeastNamedLoss;
  // A poor kernel that costs more than the mode is named before it, unless the mode's limits are not in force.
  if (mode_capped && (conditions.mode_mismatch || gap->kernel >= std::min(kPoorKernel, gap->mode))) return kModeCap;
  if (gap->kernel >= kGoodKernel) return kNone;
  // Without counted cycles, a hidden throttle looks the same as a slow kernel.
  return gap->clock ? own : kUnknown;
}

void add_clock_evidence(Evidence& evidence, const WorkloadResult& workload, const Sample& window) {
  if (!workload.counted_clock_hertz || !workload.clock_cap_hertz) {
    evidence.emplace_back("this device's cycles were not counted");
    return;
  }
  std::string line = fmt::format("{:.0f} MHz counted, against a cap of {:.0f} MHz", *workload.counted_clock_hertz / 1e6,
                                 *workload.clock_cap_hertz / 1e6);
  const bool observed = workload.device.is_first_gpu();
  if (window.gpu_hertz && observed)
    line += fmt::format("; the driver reported {:.0f} MHz", window.gpu_hertz.mean / 1e6);
  evidence.push_back(line);
  if (observed && *workload.counted_clock_hertz < *workload.clock_cap_hertz * (1 - kClockTolerance))
    add_board_evidence(evidence, kUnknown, window);
}

constexpr const char* kNothingCharged = ", with no lost cycles charged to them";

void add_throttle_evidence(Evidence& evidence, const Sample& window, const Losses& losses) {
  if (const double events = window.over_current_events.rise(); events > 0) {
    const double percent = lost_to(losses, kOverCurrent) / window.seconds * 100;
    evidence.push_back(fmt::format(
        "{:.0f} over-current events{}", events,
        percent > 0 ? fmt::format(", which explain an estimated {:.1f} % of the time", percent) : kNothingCharged));
  }
  if (const double events = window.under_voltage_events.rise(); events > 0) {
    evidence.push_back(fmt::format("{:.0f} under-voltage events{}", events,
                                   lost_to(losses, kUnderVoltage) > 0 ? ", while cycles were lost" : kNothingCharged));
  }
  for (const Limiter cause : {kOverCurrent, kUnderVoltage, kPowerCap, kThermal})
    add_board_evidence(evidence, cause, window);
}

void add_work_evidence(Evidence& evidence, const WorkloadResult& workload, const Conditions& conditions) {
  if (*workload.busy_ratio < 1 - kLeastNamedLoss) {
    evidence.push_back(fmt::format("the device had work {:.0f} % of the time", *workload.busy_ratio * 100));
  }
  if (conditions.mode_mismatch) evidence.emplace_back("the live limits differ from the power mode's");
  const auto& gap = workload.gap;
  if (gap && gap->mode < 1 - kLeastNamedLoss) {
    evidence.push_back(fmt::format("{} of {} SMs are active, capped at {:.0f} of {:.0f} MHz", workload.hardware->sms,
                                   *conditions.datasheet_sms, *workload.clock_cap_hertz / 1e6,
                                   *conditions.datasheet_hertz / 1e6));
  }
}

}  // namespace

void LostTime::add(const Sample& block, const WorkloadResult& workload, const Conditions& conditions) {
  if (workload.products == 0 || workload.busy_ratio.value_or(0) <= 0) return;
  seconds_ += block.seconds;
  double left_seconds = block.seconds;
  std::set<Limiter> throttles;
  const auto attribute = [&](Limiter cause, double factor) {
    if (factor < 1 && type_of(cause).throttle != nullptr) throttles.insert(cause);
    if (factor < 1) losses_[cause] += left_seconds * (1 - factor);
    left_seconds *= std::min(factor, 1.0);
  };
  const auto& gap = workload.gap;
  if (gap) attribute(kModeCap, gap->mode);

  const double cap = workload.clock_cap_hertz.value_or(0);
  // The samples describe the first GPU.
  const bool observed = workload.device.is_first_gpu();
  const double reported = observed && block.gpu_hertz ? std::min(block.gpu_hertz.mean, cap) : cap;
  const double counted = std::min(workload.counted_clock_hertz.value_or(reported), cap);
  const EventLoss events = observed ? over_current_loss(block, conditions) : EventLoss{};
  double lost_cycles_ratio = 0;
  const bool slowed = counted < cap * (1 - kClockTolerance);
  const double set = slowed && counted >= reported * (1 - kClockTolerance) ? counted : slowed ? reported : cap;
  if (slowed) attribute(cause_of_low_clock(block, cap), set / cap);
  least_event_seconds_ += left_seconds * events.least_ratio;
  most_event_seconds_ += left_seconds * events.most_ratio;
  if (set > 0) {
    const Limiter cause = !slowed ? kNone : observed ? cause_of_lost_cycles(block, cap) : kUnknown;
    if (events.most_ratio > 0 && cause != kUnderVoltage && counted < set) {
      lost_cycles_ratio = 1 - counted / set;
      lost_during_events_[cause] += left_seconds * lost_cycles_ratio;
    }
    attribute(cause, counted / set);
  }
  // A block may hold as few as half of the batches of events that fell in it.
  if (workload.counted_clock_hertz &&
      std::clamp(lost_cycles_ratio, events.least_ratio, 2 * events.most_ratio) > kClockTolerance) {
    throttles.insert(kOverCurrent);
  }

  if (!throttles.empty()) throttled_seconds_ += block.seconds;
  for (const Limiter cause : throttles) throttles_[cause] += block.seconds;

  const double rival_ratio =
      rival_.add(block, workload, conditions, std::max(events.most_ratio - lost_cycles_ratio, 0.0));
  const Limiter own = cause_of_kernel_share(block, workload, conditions, rival_ratio);
  const Limiter waiting = own == kSmallKernels ? own : *workload.busy_ratio < 1 - kLeastNamedLoss ? kUnknown : kNone;
  attribute(conditions.paced ? kPaced : waiting, *workload.busy_ratio);

  const double floor_seconds = gap ? block.seconds * *workload.ops_per_second / gap->datasheet_ops_per_second : 0;
  attribute(kContention, std::max(1 - rival_ratio, floor_seconds / left_seconds));
  if (gap) attribute(own, floor_seconds / left_seconds);
}

Losses LostTime::losses() const {
  if (most_event_seconds_ <= 0) return losses_;
  double shown_seconds = 0;
  for (const auto& [cause, seconds] : lost_during_events_) shown_seconds += seconds;
  double due_seconds = std::clamp(shown_seconds, least_event_seconds_, most_event_seconds_);
  // The count can be off by one batch. Within that, the cycles are the better measure.
  if (std::abs(shown_seconds - due_seconds) <= due_seconds * std::min(kCounterBatchSeconds / seconds_, 0.5))
    due_seconds = shown_seconds;
  // A few events beside a clock that is within its tolerance are a healthy board's.
  if (due_seconds < kThrottledRatio * seconds_ && lost_to(lost_during_events_, kNone) == shown_seconds) return losses_;

  Losses losses = losses_;
  const auto take = [&](Limiter cause, double most_seconds) {
    const double seconds = std::min({due_seconds, most_seconds, lost_to(losses, cause)});
    if (seconds <= 0) return;
    due_seconds -= seconds;
    losses[kOverCurrent] += seconds;
    if ((losses[cause] -= seconds) < 1e-12) losses.erase(cause);
  };
  for (const auto& [cause, seconds] : lost_during_events_) take(cause, seconds);
  // What the cycles do not show has slowed the kernel.
  for (const Limiter cause : {kKernel, kMemory, kSmallKernels}) take(cause, due_seconds);
  return losses;
}

void diagnose(WorkloadResult& workload, const Sample& window, const Conditions& conditions, const LostTime& lost) {
  if (lost.seconds() <= 0 || !workload.busy_ratio) return;
  const Losses losses = lost.losses();
  const Losses ratios = loss_ratios(losses, lost.seconds());
  workload.limiter = choose_limiter(workload, window, conditions, ratios);
  auto& diagnosis = workload.diagnosis.emplace();
  diagnosis.remedy = remedy_for(*workload.limiter, conditions);
  for (const auto& [cause, seconds] : losses) {
    diagnosis.lost_seconds[name(cause)] = seconds;
    const auto remedy = remedy_for(cause, conditions);
    if (remedy && ratios.at(cause) >= kLeastNamedLoss) diagnosis.remedies[name(cause)] = *remedy;
  }
  Evidence& evidence = diagnosis.evidence;
  add_clock_evidence(evidence, workload, window);
  add_throttle_evidence(evidence, window, losses);
  if (window.gpu_processes.max > 1)
    evidence.push_back(fmt::format("{:.0f} processes had the GPU open", window.gpu_processes.max));
  if (losses.contains(kContention)) lost.rival().add_evidence(evidence, workload, conditions);
  add_work_evidence(evidence, workload, conditions);
  add_kernel_evidence(evidence, window, workload, conditions);
}

}  // namespace jetwatt
