#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "daemon/analysis/measure/phase_meter.hpp"
#include "tests/sim/physics/boards.hpp"
#include "tests/sim/virtual/plans.hpp"
#include "tests/sim/virtual/virtual_host.hpp"

namespace jetwatt::sim {
namespace {

using workloads::Precision;

// A random board and load, with at most one cause planted. A cause is sized from the physics so that it bites.
class Trial {
 public:
  Trial(std::uint64_t seed, Limiter cause) : random_(seed) {
    // AGX Orin has no under-voltage alarm, and its 20 V input has room to sag.
    const bool agx = cause != Limiter::kUnderVoltage && chance(0.5);
    board = healthy_board(agx ? Module::kAgxOrin : Module::kOrinNanoSuper);
    board.seed = seed;
    const auto modes = modes_of(board.module);
    board.declared_mode = pick<std::size_t>({0, 0, 0, 1, 2, cause == Limiter::kModeCap ? 2U : 3U});
    if (cause == Limiter::kMemory) board.declared_mode = 0;
    apply_mode(board, modes[board.declared_mode]);
    mode_ratio = board.gpu.sms * board.gpu.hertz / (modes[0].sms * modes[0].gpu_hertz);
    vary_board();
    vary_load();
    plant(cause);
  }

  Parameters board;
  workloads::Load load;
  double mode_ratio = 1;

 private:
  double between(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }
  bool chance(double ratio) { return between(0, 1) < ratio; }
  template <class Value>
  Value pick(const std::vector<Value>& values) {
    return values[random_() % values.size()];
  }

  void vary_board() {
    board.gpu.pinned = chance(0.5);
    board.gpu.measured_ratio = between(0.98, 1);
    board.gpu.farads_per_sm *= between(0.85, 1);
    board.gpu.kernel_efficiency = between(0.5, 0.63);
    board.gpu.jitter_ratio = between(0, 0.03);
    board.protection.harmless_events_per_second = chance(0.3) ? 0 : between(1, 28);
    board.monitor.noise_amperes = between(0, 0.03);
    board.monitor.read_as_root = chance(0.5);
    board.heat.ambient_celsius = between(0, 45);
    if (chance(0.5)) board.heat.start_celsius = between(45, 70);
  }

  void vary_load() {
    load.precision = pick<Precision>({Precision::kFp32, Precision::kTf32, Precision::kFp16, Precision::kFp16Acc16,
                                      Precision::kBf16, Precision::kInt8});
    const auto edge = pick<std::int64_t>({1024, 2048, 3000, 4096, 8192});
    load.shape = {edge, edge, edge};
    load.data = pick(all_of<workloads::Data>());
    load.tune = pick(all_of<workloads::Tune>());
  }

  Draw draw(double hertz, double cycle_ratio = 1) const {
    return draw_of(board, cost_of(at_clock(board, hertz, cycle_ratio), load).activity);
  }

  // The peak current at which the alarm's events take between 5 and 45 % of the cycles.
  double allowed_watts(double event_cycles, double Draw::*watts) {
    const double time_ratio = between(0.05, 0.45) / (1 - event_cycles);
    return std::lerp(draw(board.gpu.hertz).*watts, draw(board.gpu.hertz, event_cycles).*watts, time_ratio);
  }

  void plant(Limiter cause) {
    auto& protection = board.protection;
    const double lower_hertz = std::max(306e6, std::floor(board.gpu.hertz * between(0.4, 0.95) / 102e6) * 102e6);
    if (cause == Limiter::kOverCurrent) {
      const double watts = allowed_watts(kOverCurrentCycles, &Draw::limited_watts);
      protection.limit_amperes = protection.crest_ratio * watts / draw(board.gpu.hertz).input_volts;
    } else if (cause == Limiter::kUnderVoltage) {
      const double amperes = allowed_watts(kUnderVoltageCycles, &Draw::input_watts) / protection.least_volts;
      board.power.supply_ohms =
          (board.power.supply_volts - protection.least_volts) / (amperes * protection.crest_ratio);
    } else if (cause == Limiter::kThermal) {
      // No fan, in an enclosure where this load would end far over the trip, and has already come near it.
      const Draw full = draw(board.gpu.hertz);
      board.heat.fan_speed_ratio = 0;
      board.heat.still_watts_per_kelvin = full.input_watts / (between(110, 150) - board.heat.ambient_celsius);
      board.heat.start_celsius = between(98.5, 99.5) -
                                 board.heat.die_kelvin_per_watt * (full.core_watts + full.soc_watts) -
                                 board.heat.hot_spot_kelvin_per_watt * (full.core_watts - board.power.core_idle_watts);
    } else if (cause == Limiter::kGovernor) {
      board.gpu.pinned = false;
      board.gpu.governor_most_hertz = lower_hertz;
    } else if (cause == Limiter::kModeCap) {
      board.gpu.hertz = lower_hertz;
    } else if (cause == Limiter::kContention) {
      board.rival = {.busy_ratio = between(0.05, 0.9), .after_seconds = chance(0.5) ? 0 : between(0, 18)};
    } else if (cause == Limiter::kMemory) {
      // Operands that outgrow the cache, and less bandwidth than they need. Only root sees the controller's load.
      load.shape = {4096, 4096, 4096};
      board.monitor.read_as_root = true;
      board.memory.bytes_per_second = between(0.3, 0.8) * cost_of(board, load).activity.memory_bytes_per_second;
    } else if (cause == Limiter::kSmallKernels) {
      const auto edge = pick<std::int64_t>({32, 64, 128, 192});
      load.shape = {edge, edge, edge};
    } else if (cause == Limiter::kDroop) {
      board.gpu.measured_ratio = between(0.9, 0.96);
      protection.harmless_events_per_second = between(0, 3);
    } else if (cause == Limiter::kKernel) {
      // A greater loss than the mode's.
      board.gpu.kernel_efficiency = between(0.3, 0.9) * std::min(0.45, mode_ratio);
    }
  }

  std::mt19937_64 random_;
};

void expect_losses_to_add_up(const PhaseResult& phase) {
  const WorkloadResult& workload = phase.workloads.front();
  ASSERT_TRUE(workload.gap && workload.gap->clock && workload.diagnosis);
  const Gap& gap = *workload.gap;
  const double rate = *workload.ops_per_second;
  double seconds = phase.seconds * rate / gap.datasheet_ops_per_second;
  for (const auto& [cause, lost] : workload.diagnosis->lost_seconds) {
    EXPECT_GE(lost, 0) << cause;
    seconds += lost;
  }
  EXPECT_NEAR(seconds / phase.seconds, 1, 1e-9);
}

bool board_limited_by(const PhaseResult& phase, Limiter cause) {
  return std::ranges::any_of(phase.board_limits, [&](const BoardLimit& limit) {
    return limit.cause == cause && !limit.evidence.empty() && limit.remedy.has_value() == (cause != Limiter::kUnknown);
  });
}

PhaseResult soak(const Parameters& board) {
  return VirtualHost(board).run(soak_plan(20)).phases.at(0);
}

std::string limiter_of(const Parameters& board) {
  return name(soak(board).limiter.value());
}

PhaseResult soak_trial(const Trial& trial) {
  PhaseResult phase = VirtualHost(trial.board).run(soak_plan(20, trial.load)).phases.at(0);
  expect_losses_to_add_up(phase);
  return phase;
}

TEST(RandomBoards, ThePlantedCauseIsNamed) {
  using enum Limiter;
  constexpr int kEach = 75;
  int trials = 0;
  for (const Limiter cause : {kOverCurrent, kUnderVoltage, kThermal, kGovernor, kModeCap, kContention, kKernel, kMemory,
                              kSmallKernels, kDroop}) {
    std::map<std::string, int> named;
    for (int i = 0; i < kEach; ++i) {
      SCOPED_TRACE(fmt::format("{}, seed {}", name(cause), ++trials));
      const Trial trial(trials, cause);
      const auto phase = soak_trial(trial);
      ++named[name(phase.limiter.value_or(kUnknown))];
    }
    // The simulated rival is random in size and start, and a small, late one goes unnoticed.
    EXPECT_GE(named[name(cause)], (cause == kContention ? 0.9 : 0.95) * kEach) << name(cause);
    fmt::print("planted {}:", name(cause));
    for (const auto& [title, count] : named) fmt::print(" {} {}", title, count);
    fmt::print("\n");
  }
}

TEST(RandomBoards, AHealthyOneIsNotThrottledByItsFewEvents) {
  using enum Limiter;
  int with_events = 0;
  for (std::uint64_t seed = 1000; seed < 1200; ++seed) {
    SCOPED_TRACE(seed);
    const Trial trial(seed, kNone);
    const PhaseResult phase = soak_trial(trial);
    EXPECT_NEAR(phase.workloads.front().gap->mode, trial.mode_ratio, 1e-6);
    const Diagnosis& diagnosis = phase.workloads.front().diagnosis.value();
    EXPECT_NE(phase.limiter, kOverCurrent);
    for (const Limiter cause :
         {kUnderVoltage, kThermal, kPowerCap, kGovernor, kContention, kUnknown, kDroop, kSmallKernels}) {
      EXPECT_NE(phase.limiter, cause) << name(cause);
      EXPECT_FALSE(diagnosis.lost_seconds.contains(name(cause))) << name(cause);
    }
    const auto tells_of_events = [](const std::string& line) {
      return line.find("over-current events") != std::string::npos;
    };
    if (std::any_of(diagnosis.evidence.begin(), diagnosis.evidence.end(), tells_of_events)) ++with_events;
  }
  fmt::print("{} of 200 healthy simulated boards had over-current events\n", with_events);
  EXPECT_GT(with_events, 100);
}

TEST(NamedFaults, ShowInATenSecondSoak) {
  using enum Limiter;
  const std::map<Fault, Limiter> expected{{Fault::kOverCurrent, kOverCurrent},
                                          {Fault::kSupplySag, kUnderVoltage},
                                          {Fault::kFanStall, kThermal},
                                          {Fault::kModeNotApplied, kModeCap},
                                          {Fault::kContention, kContention}};
  for (const Module module : all_of<Module>()) {
    for (const auto& [fault, limiter] : expected) {
      SCOPED_TRACE(name(module) + " " + name(fault));
      Parameters board = healthy_board(module);
      add_fault(board, fault);
      const RunResult run = VirtualHost(board).run(soak_plan(10));
      const bool harmless = module == Module::kAgxOrin && fault == Fault::kSupplySag;
      EXPECT_EQ(name(run.phases.at(0).limiter.value()), name(harmless ? kKernel : limiter));
      if (!harmless && limiter != kContention) {
        EXPECT_TRUE(board_limited_by(run.phases[0], limiter));
      }
      EXPECT_TRUE(run.phases[0].settled && run.phases[0].seconds >= 10);
    }
  }
}

TEST(NamedFaults, ASlowKernelIsToldFromAHealthyOne) {
  Parameters healthy = healthy_board(Module::kOrinNanoSuper);
  Parameters slow = healthy;
  add_fault(slow, Fault::kSlowKernel);
  for (const Parameters& board : {healthy, slow}) {
    const PhaseResult phase = soak(board);
    EXPECT_NEAR(phase.workloads.at(0).gap->kernel, board.gpu.kernel_efficiency, 0.02);
    EXPECT_TRUE(phase.board_limits.empty());
  }
  // In a lower mode, a healthy kernel leaves the mode as the limiter and a slow one does not.
  for (Parameters* board : {&healthy, &slow}) apply_mode(*board, modes_of(board->module)[board->declared_mode = 1]);
  EXPECT_EQ(limiter_of(healthy), "mode_cap");
  EXPECT_EQ(limiter_of(slow), "kernel");
}

TEST(Thresholds, AKernelIsGoodFrom85PercentOfItsCycles) {
  Parameters board{.memory{.bytes_per_second = 200e9}, .protection{.limit_amperes = 100}};
  board.gpu.kernel_efficiency = 0.84;
  EXPECT_EQ(limiter_of(board), "kernel");
  board.gpu.kernel_efficiency = 0.88;
  EXPECT_EQ(limiter_of(board), "none");
}

TEST(Thresholds, ACapIsNamedFrom3Percent) {
  EXPECT_EQ(limiter_of({.gpu{.hertz = 0.975 * 1.02e9}}), "kernel");
  EXPECT_EQ(limiter_of({.gpu{.hertz = 0.965 * 1.02e9}}), "mode_cap");
}

TEST(Thresholds, LostCyclesAreNamedFrom3PercentAndNeedEvidenceOfTheirCause) {
  const auto limiter_at = [](double measured_ratio, double events_per_second) {
    return limiter_of(
        {.gpu{.measured_ratio = measured_ratio}, .protection{.harmless_events_per_second = events_per_second}});
  };
  EXPECT_EQ(limiter_at(0.974, 20), "kernel");
  EXPECT_EQ(limiter_at(0.965, 65), "over_current");
  EXPECT_EQ(limiter_at(0.96, 3), "droop");
  EXPECT_EQ(limiter_at(0.965, 0), "droop");
}

TEST(Thresholds, AnotherProgramIsNamedFrom5PercentOfTheGpu) {
  EXPECT_EQ(limiter_of({.rival{.busy_ratio = 0.04}}), "kernel");
  EXPECT_EQ(limiter_of({.rival{.busy_ratio = 0.06}}), "contention");
}

TEST(Thresholds, AnotherProgramIsNamedThoughItStartsInTheLoadsFirstSecond) {
  for (const double after_seconds : {0.3, 0.5, 0.8}) {
    EXPECT_EQ(limiter_of({.rival{.busy_ratio = 0.5, .after_seconds = after_seconds}}), "contention") << after_seconds;
  }
}

TEST(Thresholds, TheBoardIsLimitedByOverCurrentFrom10EventsASecond) {
  EXPECT_TRUE(soak({.protection{.harmless_events_per_second = 7}}).board_limits.empty());
  EXPECT_TRUE(board_limited_by(soak({.protection{.harmless_events_per_second = 14}}), Limiter::kOverCurrent));
}

// The simulated boards have no driver with a power limit, so its flag is set in the samples of a lowered clock.
TEST(LowClock, OfADiscreteGpuIsThePowerCapOrUnknownWithOrWithoutALoadOfOurs) {
  VirtualHost host({.gpu{.pinned = false, .governor_most_hertz = 816e6}});
  std::vector<Sample> samples;
  host.on_sample = [&](const Sample& sample) { samples.push_back(sample); };
  const PhaseResult loads = host.run(soak_plan(20)).phases.at(0);
  for (const auto& [capped, cause] : {std::pair(0.0, Limiter::kUnknown), std::pair(1.0, Limiter::kPowerCap)}) {
    PhaseMeter ours;
    PhaseMeter foreign;
    for (Sample sample : samples) {
      sample.power_capped = {sample.seconds, capped, capped, capped};
      ours.add(sample, loads);
      sample.work.clear();
      foreign.add(sample, {});
    }
    EXPECT_EQ(ours.result(loads).limiter, cause);
    const PhaseResult observed = foreign.result({});
    EXPECT_EQ(observed.board_limits.size(), 1);
    EXPECT_TRUE(board_limited_by(observed, cause));
  }
}

TEST(VirtualTime, AnHourWithoutAFanStaysUnderTheGuard) {
  const PhaseResult phase = VirtualHost({.heat{.fan_speed_ratio = 0}}).run(soak_plan(3600)).phases.at(0);
  EXPECT_NEAR(phase.seconds, 3600, 1);
  EXPECT_EQ(phase.limiter, Limiter::kThermal);
  expect_losses_to_add_up(phase);
}

}  // namespace
}  // namespace jetwatt::sim
