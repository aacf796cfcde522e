#include "daemon/analysis/measure/spike_conditions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "daemon/analysis/measure/ranked_value.hpp"

namespace jetwatt {
namespace {

using Reading = float ConditionReadings::*;
using Samples = std::span<const ConditionReadings>;

constexpr float kNoReading = std::numeric_limits<float>::quiet_NaN();
// A quarter of the samples are at least as good as the usual one, so a condition may hold in most of them.
constexpr double kUsualRatio = 0.25;
constexpr double kFallenClockRatio = 0.9;

float known(const Level& level, double Level::*part) {
  return level ? static_cast<float>(level.*part) : kNoReading;
}

std::size_t place_of(SpikeCondition condition) {
  return static_cast<std::size_t>(condition);
}

float quantile_of(Samples samples, Reading reading, double ratio) {
  std::vector<float> values;
  for (const ConditionReadings& sample : samples) values.push_back(sample.*reading);
  return quantile(std::move(values), ratio);
}

// A program that stalls has less load, and the governor then lowers the clock. So a clock's fall can be a cause only if
// the load kept up.
class ClockFall {
 public:
  ClockFall(Samples samples, Reading clock, Reading load, Reading lowest_load)
      : clock_(clock),
        load_(load),
        lowest_load_(lowest_load),
        usual_hertz_(quantile_of(samples, clock, 1 - kUsualRatio)) {
    std::vector<ConditionReadings> at_usual_clock;
    std::ranges::copy_if(samples, std::back_inserter(at_usual_clock),
                         [this](const auto& each) { return !is_low(each); });
    usual_load_ = quantile_of(at_usual_clock, load, 0.5);
    usual_lowest_load_ = quantile_of(at_usual_clock, lowest_load, 0.5);
  }

  bool is_low(const ConditionReadings& sample) const { return sample.*clock_ < kFallenClockRatio * usual_hertz_; }
  bool under_load(const ConditionReadings& sample) const {
    constexpr double kLoadNoise = 0.02;
    return is_low(sample) && sample.*load_ >= usual_load_ - kLoadNoise &&
           sample.*lowest_load_ >= usual_lowest_load_ / 2;
  }

 private:
  Reading clock_;
  Reading load_;
  Reading lowest_load_;
  float usual_hertz_;
  float usual_load_ = 0;
  float usual_lowest_load_ = 0;
};

}  // namespace

ConditionReadings::ConditionReadings(const Sample& sample)
    : lowest_volts(known(sample.input_volts, &Level::min)),
      gpu_hertz(known(sample.gpu_hertz, &Level::mean)),
      gpu_cap_hertz(known(sample.gpu_cap_hertz, &Level::min)),
      gpu_load_ratio(known(sample.gpu_load_ratio, &Level::mean)),
      lowest_gpu_load_ratio(known(sample.gpu_load_ratio, &Level::min)),
      gpu_processes(
          std::fmax(known(sample.gpu_processes, &Level::max), known(sample.gpu_memory_processes, &Level::max))),
      cpu_hertz(known(sample.cpu_hertz, &Level::mean)),
      cpu_cap_hertz(known(sample.cpu_cap_hertz, &Level::min)),
      cpu_load_ratio(known(sample.busiest_core_ratio, &Level::mean)),
      emc_hertz(known(sample.emc_hertz, &Level::mean)),
      queued_ratio(kNoReading) {
  for (const auto& [thread, queued] : sample.thread_queued_ratio)
    queued_ratio = std::fmax(queued_ratio, known(queued, &Level::mean));
  for (const auto& [thread, running] : sample.thread_running_ratio) running_cores += static_cast<float>(running.mean);
  events[place_of(SpikeCondition::kThermal)] = sample.thermally_throttled.mean > 0;
  events[place_of(SpikeCondition::kOverCurrent)] = sample.over_current_events.rise() > 0;
  events[place_of(SpikeCondition::kUnderVoltage)] = sample.under_voltage_events.rise() > 0;
  events[place_of(SpikeCondition::kPowerLimit)] = sample.power_capped.mean > 0;
  events[place_of(SpikeCondition::kSwap)] = sample.swapping_bytes_per_second.seconds > 0;
  events[place_of(SpikeCondition::kCountersTurn)] = sample.counters_turn.seconds > 0;
}

std::vector<SpikeConditions> conditions_in(Samples samples) {
  using R = ConditionReadings;
  constexpr double kSagRatio = 0.97;
  constexpr double kMoreQueuedRatio = 0.05;
  constexpr double kMoreLoadRatio = 0.15;
  const auto usual_high = [&](Reading reading) { return quantile_of(samples, reading, 1 - kUsualRatio); };
  const auto usual_low = [&](Reading reading) { return quantile_of(samples, reading, kUsualRatio); };
  const double sag_volts = kSagRatio * usual_high(&R::lowest_volts);
  const double low_gpu_cap = kFallenClockRatio * usual_high(&R::gpu_cap_hertz);
  const double low_cpu_cap = kFallenClockRatio * usual_high(&R::cpu_cap_hertz);
  const double high_load = usual_low(&R::gpu_load_ratio) + kMoreLoadRatio;
  const double usual_processes = usual_low(&R::gpu_processes);
  // A sample lists no thread that did next to nothing.
  std::vector<float> queued;
  for (const R& sample : samples) queued.push_back(std::fmax(sample.queued_ratio, 0.0F));
  const double usual_queued = quantile(queued, kUsualRatio);
  const double usual_running = quantile_of(samples, &R::running_cores, 0.5);
  const ClockFall gpu_clock(samples, &R::gpu_hertz, &R::gpu_load_ratio, &R::lowest_gpu_load_ratio);
  const ClockFall memory_clock(samples, &R::emc_hertz, &R::gpu_load_ratio, &R::lowest_gpu_load_ratio);
  const ClockFall cpu_clock(samples, &R::cpu_hertz, &R::cpu_load_ratio, &R::cpu_load_ratio);

  std::vector<SpikeConditions> conditions;
  for (const R& sample : samples) {
    SpikeConditions& held = conditions.emplace_back(sample.events);
    held[place_of(SpikeCondition::kSag)] = sample.lowest_volts < sag_volts;
    held[place_of(SpikeCondition::kGpuClock)] = sample.gpu_cap_hertz < low_gpu_cap || gpu_clock.under_load(sample);
    held[place_of(SpikeCondition::kCpuClock)] = sample.cpu_cap_hertz < low_cpu_cap || cpu_clock.under_load(sample);
    held[place_of(SpikeCondition::kMemoryClock)] = memory_clock.under_load(sample);
    // In a turn, jetwatt's own worker is on the GPU.
    held[place_of(SpikeCondition::kGpuRival)] =
        sample.gpu_processes > usual_processes && !held[place_of(SpikeCondition::kCountersTurn)];
    // Whatever slows the GPU also keeps it busy for longer.
    held[place_of(SpikeCondition::kGpuBusier)] =
        sample.gpu_load_ratio >= high_load && held.none() && !gpu_clock.is_low(sample);
    // A thread that has more work of its own also queues for longer, beside rivals that are always there.
    const double more_queued = sample.queued_ratio - usual_queued;
    held[place_of(SpikeCondition::kCpuRival)] =
        more_queued >= kMoreQueuedRatio && sample.running_cores - usual_running < more_queued / 2;
  }
  return conditions;
}

float quantile(std::vector<float> values, double ratio) {
  std::erase_if(values, [](float value) { return std::isnan(value); });
  return values.empty() ? kNoReading : ranked_value(std::move(values), ratio);
}

}  // namespace jetwatt
