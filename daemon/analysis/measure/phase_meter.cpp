#include "daemon/analysis/measure/phase_meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "daemon/analysis/diagnose/throttling.hpp"
#include "daemon/analysis/measure/doubts.hpp"
#include "daemon/analysis/measure/peak.hpp"

namespace jetwatt {
namespace {

Statistic statistic(const Level& level, double seconds) {
  if (!level) return {};
  return {level.mean, level.min, level.max, std::min(level.seconds / seconds, 1.0)};
}

std::map<std::string, Statistic> statistics(const std::map<std::string, Level>& levels, double seconds) {
  std::map<std::string, Statistic> result;
  for (const auto& [name, level] : levels) {
    if (level) result[name] = statistic(level, seconds);
  }
  return result;
}

// A phase that is cut off in mid-product has readings after its window, such as the one that tripped the guard.
Sample with_extremes(Sample window, const Sample& after_window) {
  for (const Channel& channel : kChannels) {
    channel.for_each(after_window, [&](const std::string& label, const Level& after) {
      Level& level = channel.in(window, label);
      level.min = std::min(level.min, after.min);
      level.max = std::max(level.max, after.max);
    });
  }
  return window;
}

void derive_from_set_up(WorkloadResult& workload) {
  if (workload.product_operations <= 0) return;
  if (workload.product_bytes > 0) workload.ops_per_byte = workload.product_operations / workload.product_bytes;
  const auto& hardware = workload.hardware;
  if (!hardware || hardware->sms <= 0 || workload.clock_cap_hertz.value_or(0) <= 0) return;
  if (const auto each = operations_per_cycle(hardware->architecture, workload.precision)) {
    workload.peak_ops_per_second =
        hardware->sms * *each * *workload.clock_cap_hertz * (workload.is_sparse() ? kSparseGain : 1);
  }
}

void measure_work(WorkloadResult& workload, const Work& work) {
  workload.products_verified = std::llround(work.verified);
  workload.products_wrong = std::llround(work.wrong);
  workload.products = workload.products_verified + workload.products_wrong;
  derive_from_set_up(workload);
  if (work.seconds <= 0) return;
  workload.busy_ratio = std::min(work.busy_seconds / work.seconds, 1.0);
  if (work.cycles > 0 && work.cycle_seconds > 0) workload.counted_clock_hertz = work.cycles / work.cycle_seconds;
  if (workload.product_operations <= 0) {
    workload.bytes_per_second = work.verified * workload.product_bytes / work.seconds;
    return;
  }
  workload.ops_per_second = work.verified * workload.product_operations / work.seconds;
  if (workload.peak_ops_per_second) workload.peak_ratio = *workload.ops_per_second / *workload.peak_ops_per_second;
}

void add_up(Throughput& sum, const Throughput& part) {
  sum.products += part.products;
  sum.products_verified += part.products_verified;
  sum.products_wrong += part.products_wrong;
  if (part.ops_per_second) sum.ops_per_second = sum.ops_per_second.value_or(0) + *part.ops_per_second;
  if (part.ops_per_joule) sum.ops_per_joule = sum.ops_per_joule.value_or(0) + *part.ops_per_joule;
}

void measure_figures(PhaseResult& phase, const Sample& window) {
  phase.seconds = window.seconds;
  phase.start_seconds = window.end_seconds - window.seconds;
  phase.module_power_watts = statistic(window.module_watts, window.seconds);
  phase.unmetered_power_watts = window.unmetered_watts.known_mean();
  phase.rails = statistics(window.rail_watts, window.seconds);
  phase.temperature_celsius = statistics(window.zone_celsius, window.seconds);
  phase.input_volts = statistic(window.input_volts, window.seconds);
  phase.input_amperes = statistic(window.input_amperes, window.seconds);
  phase.current_limit_ratio = statistic(window.current_ratio, window.seconds);
  const Level& watts = window.module_watts;
  phase.module_energy_joules = watts ? std::optional(watts.mean * watts.seconds) : std::nullopt;
  if (phase.budget) {
    if (window.budget_watts.mean > 0) phase.budget->watts = window.budget_watts.mean;
    phase.budget->ratio =
        watts && phase.budget->watts > 0 ? std::optional(watts.mean / phase.budget->watts) : std::nullopt;
  }

  if (phase.hold)
    phase.hold->error_ratio = watts ? std::optional(watts.mean / phase.hold->target_watts - 1) : std::nullopt;
  const bool powered = window.aligned && watts.mean > 0;
  static_cast<Throughput&>(phase) = {};
  for (std::size_t i = 0; i < phase.workloads.size() && i < window.work.size(); ++i) {
    auto& workload = phase.workloads[i];
    measure_work(workload, window.work[i]);
    workload.ops_per_joule.reset();
    if (powered && workload.ops_per_second) workload.ops_per_joule = *workload.ops_per_second / watts.mean;
    workload.gap = gap_of(workload, phase.conditions);
    add_up(phase, workload);
  }
  if (phase.workloads.empty()) return;
  phase.peak_ops_per_second = phase.workloads.front().peak_ops_per_second;
  phase.counted_clock_hertz = phase.workloads.front().counted_clock_hertz;
}

void attribute_block(std::vector<LostTime>& lost_times, PhaseResult phase, const Sample& block) {
  if (block.seconds <= 0) return;
  measure_figures(phase, block);
  lost_times.resize(phase.workloads.size());
  for (std::size_t i = 0; i < lost_times.size(); ++i) lost_times[i].add(block, phase.workloads[i], phase.conditions);
}

void name_limiters(PhaseResult& phase, const Sample& window, const std::vector<LostTime>& lost_times) {
  for (std::size_t i = 0; i < std::min(lost_times.size(), phase.workloads.size()); ++i)
    diagnose(phase.workloads[i], window, phase.conditions, lost_times[i]);
  phase.board_limits = diagnose_board(window, phase.conditions);
  if (!phase.workloads.empty()) phase.limiter = phase.workloads.front().limiter;
}

// Counted cycles can show more throttling than the samples' findings do.
void measure_throttling(PhaseResult& phase, const Sample& window, const std::vector<LostTime>& lost_times) {
  auto& causes = phase.throttled_seconds_by_cause;
  causes.clear();
  for (const auto& [cause, found] : window.throttled_by) causes[cause] = found.seconds;
  phase.throttled_source.reset();
  for (const auto& [cause, throttle] : estimate_throttling(window, phase.conditions)) {
    if (throttle.events_per_second && causes.contains(name(cause))) phase.throttled_source = throttle.source;
  }
  double seconds = window.throttled.seconds;
  for (const auto& lost : lost_times) {
    seconds = std::max(seconds, lost.throttled_seconds());
    for (const auto& [cause, part] : lost.throttles()) causes[name(cause)] = std::max(causes[name(cause)], part);
  }
  phase.throttled_seconds = seconds;
}

}  // namespace

void measure(PhaseResult& phase, const Sample& window) {
  phase.doubts = doubt_sensors(window, phase.conditions);
  const Sample sound = sound_window(window, phase.doubts);
  std::vector<LostTime> lost_times;
  if (sound.aligned) attribute_block(lost_times, phase, sound);
  measure_figures(phase, sound);
  name_limiters(phase, sound, lost_times);
}

void PhaseMeter::Peak::add(const Level& level, const Sample& sample) {
  if (level && (!at_seconds || level.max > value)) *this = {level.max, sample.end_seconds - sample.seconds};
}

void PhaseMeter::add(const Sample& as_read, const PhaseResult& phase) {
  const Sample sample = sound_sample(as_read);
  everything_.merge(sample);
  if (!sample.measured) {
    lost_times_.resize(std::max(lost_times_.size(), std::min(sample.work.size(), phase.workloads.size())));
    for (std::size_t i = 0; i < std::min(lost_times_.size(), sample.work.size()); ++i)
      lost_times_[i].add_settling(sample.work[i]);
    return;
  }
  if (!start_seconds_) start_seconds_ = sample.end_seconds - sample.seconds;
  peak_watts_.add(sample.module_watts, sample);
  if (const auto* zone = hottest_among(sample.zone_celsius, &Level::max)) peak_celsius_.add(zone->second, sample);
  trace_.add(sample);
  items_.add(sample);
  spikes_.add(sample);
  stalls_.add(sample);
  unaligned_.merge(sample);
  if (!sample.aligned) return;
  window_.merge(unaligned_);
  block_.merge(unaligned_);
  band_.add(unaligned_);
  sag_.add(unaligned_);
  event_cost_.add(unaligned_);
  unaligned_ = {};
  if (block_.seconds < kBlockSeconds) return;
  attribute_block(lost_times_, phase, full_block_);
  full_block_ = std::exchange(block_, {});
}

Sample PhaseMeter::readings() const {
  if (window_.seconds <= 0) return everything_;
  Sample measured = window_;
  measured.merge(unaligned_);
  return measured;
}

PhaseResult PhaseMeter::result(PhaseResult phase, const ItemScope& scope) const {
  phase.settled = window_.seconds > 0;
  Sample window = phase.settled ? window_ : everything_;
  window.aligned = phase.settled;
  // A wrong result counts wherever it fell.
  for (std::size_t i = 0; i < window.work.size(); ++i) window.work[i].wrong = everything_.work[i].wrong;

  auto lost_times = lost_times_;
  Sample last_block = full_block_;
  last_block.merge(block_);
  attribute_block(lost_times, phase, last_block);
  const Sample all = readings();
  const Doubts doubts = doubt_sensors(all, phase.conditions);
  phase.doubts = {doubts.power, doubts.voltage, doubts.temperature, std::nullopt, phase.doubts.load};
  // A finding after the window spoils the readings in it too.
  window.frozen_watts = all.frozen_watts;
  window.frozen_celsius = all.frozen_celsius;
  const Sample sound = sound_window(window, doubts);
  const Sample widest = with_extremes(window, unaligned_);
  measure_figures(phase, sound_window(widest, doubts));
  if (phase.settled) phase.start_seconds = start_seconds_.value_or(0);
  // The time belongs to the figure, so it goes with a doubt, and if the figure is not of the measured samples.
  phase.peak_power_at_seconds =
      phase.module_power_watts.max == peak_watts_.value ? peak_watts_.at_seconds : std::nullopt;
  phase.peak_temperature_at_seconds =
      phase.highest_celsius() == peak_celsius_.value ? peak_celsius_.at_seconds : std::nullopt;
  keep_sound_extremes(phase, widest);
  phase.counts = items_.results(sound, scope);
  phase.timers = results_of(all.timers);
  for (auto& [timer, times] : phase.timers) times.stalled_seconds = stalls_.stall_of_timer(timer).value_or(0);
  phase.spikes = spikes_.results();
  name_limiters(phase, sound, lost_times);
  measure_throttling(phase, sound, lost_times);
  phase.event_cost = event_cost_.result(phase);
  if (!phase.conditions.paced) phase.sag_ratio = sag_.sag_ratio();
  if (const auto products = sag_.last_iterations_per_second();
      products && !phase.workloads.empty() && phase.workloads.front().ops_per_second) {
    phase.last_ops_per_second = *products * phase.workloads.front().product_operations;
  }
  if (!phase.thermal || !phase.thermal->plateau) phase.thermal = trace_.result(phase.conditions);
  if (auto& thermal = phase.thermal; thermal && thermal->refusal && phase.ended_early && !thermal->seconds_to_throttle)
    thermal->refusal = "the run ended during the phase";
  if (phase.hold) phase.hold->in_band_ratio = band_.in_band_ratio();
  finish_doubts(phase, all);
  return phase;
}

}  // namespace jetwatt
