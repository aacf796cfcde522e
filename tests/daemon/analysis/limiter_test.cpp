#include <gtest/gtest.h>

#include "daemon/analysis/measure/analysis.hpp"

namespace jetwatt {
namespace {

// A soak of 1 s of settling and 6 s measured. The defaults are an H100's figures for a healthy fp16 8192^3.
struct LimiterSoak {
  workloads::Hardware hardware{
      .architecture = 90, .sms = 132, .max_hertz = 1980e6, .memory_bytes_per_second = 3352e9, .l2_cache_bytes = 52.4e6};
  workloads::Shape shape{8192, 8192, 8192};
  Conditions conditions;
  double ops_per_second = 626e12;
  double counted_hertz = 1299e6;
  double reported_hertz = counted_hertz;
  std::optional<double> power_capped = 1;  // Absent on a Jetson.
  double busy_ratio = 1;
  double events_per_second = 0;
  std::optional<double> preempted_ratio = 0;
  std::optional<double> settling_ops_per_second;

  PhaseResult result() const {
    PhaseResult phase{.conditions = conditions};
    WorkloadResult& load = phase.workloads.emplace_back();
    load.details = GemmDetails{shape};
    load.hardware = hardware;
    load.clock_cap_hertz = hardware.max_hertz;
    load.preempted_ratio = preempted_ratio;
    load.product_operations = shape.operations();
    load.product_bytes = 2 * static_cast<double>(shape.m * shape.k + shape.k * shape.n + shape.m * shape.n);
    const auto steady = [](double value) { return Level{1, value, value, value}; };
    Analysis analysis;
    for (int second = 0; second < 7; ++second) {
      Sample sample{.end_seconds = second + 1.0, .seconds = 1, .measured = second > 0, .aligned = true};
      sample.gpu_hertz = steady(reported_hertz);
      sample.gpu_cap_hertz = steady(*hardware.max_hertz);
      sample.power_capped = Level::steady(power_capped, 1);
      sample.thermally_throttled = steady(0);
      const double events = second * events_per_second;
      sample.over_current_events = sample.alarm_events["oc3"] = {1, events, events, events + events_per_second};
      const double rate = second == 0 ? settling_ops_per_second.value_or(ops_per_second) : ops_per_second;
      sample.work = {{1, rate / shape.operations(), 0, busy_ratio, counted_hertz * busy_ratio, busy_ratio}};
      analysis.add(sample, phase);
    }
    return analysis.result(phase);
  }

  std::string limiter() const { return name(result().limiter.value()); }
  Diagnosis diagnosis() const { return result().workloads.front().diagnosis.value(); }
  double lost_ratio(const char* cause) const { return diagnosis().lost_seconds[cause] / 6; }

  void expect_losses_to_add_up() const {
    double seconds = 6 * ops_per_second / result().workloads.front().gap->datasheet_ops_per_second;
    for (const auto& [cause, lost] : diagnosis().lost_seconds) seconds += lost;
    EXPECT_NEAR(seconds, 6, 1e-9);
  }
};

LimiterSoak uncapped_soak(workloads::Shape shape, double product_seconds) {
  return {.shape = shape,
          .ops_per_second = shape.operations() / product_seconds,
          .counted_hertz = 1980e6,
          .power_capped = 0};
}

// Its kernel does half of what the cycles allow.
LimiterSoak thor_soak(double counted_ratio, double events_per_second, std::optional<double> event_seconds) {
  LimiterSoak soak{.hardware{.architecture = 110, .sms = 20, .integrated = true, .max_hertz = 1575e6},
                   .conditions{.datasheet_bytes_per_second = 273e9},
                   .ops_per_second = 129e12 * counted_ratio,
                   .counted_hertz = 1575e6 * counted_ratio,
                   .reported_hertz = 1575e6,
                   .power_capped = std::nullopt,
                   .events_per_second = events_per_second};
  if (event_seconds) soak.conditions.event_costs["oc3"] = {*event_seconds};
  return soak;
}

TEST(OwnLimiter, AHealthyHopperIsAtItsPowerCap) {
  EXPECT_EQ(LimiterSoak{}.limiter(), "power_cap");
  EXPECT_EQ(LimiterSoak{}.lost_ratio("contention"), 0);
  EXPECT_EQ((LimiterSoak{.conditions{.paced = true}, .ops_per_second = 313e12, .busy_ratio = 0.5}.limiter()), "paced");
}

TEST(OwnLimiter, AHoppersLowClockFarFromItsLimitsIsUnknownAndHasNoRemedy) {
  LimiterSoak zeros{.ops_per_second = 756e12, .counted_hertz = 1582e6, .reported_hertz = 1575e6, .power_capped = 0};
  EXPECT_EQ(zeros.limiter(), "unknown");
  EXPECT_NEAR(zeros.lost_ratio("unknown"), 0.2, 0.005);
  EXPECT_FALSE(zeros.diagnosis().remedy);
  EXPECT_EQ(zeros.diagnosis().evidence.at(1), "no reading shows a power limit or heat as the cause of the low clock");

  const LimiterSoak held{.conditions{.paced = true},
                         .ops_per_second = 361e12,
                         .counted_hertz = 1545e6,
                         .reported_hertz = 1963e6,
                         .power_capped = 0,
                         .busy_ratio = 0.5};
  EXPECT_EQ(held.limiter(), "paced");
  for (const char* cause : {"power_cap", "governor", "droop"}) EXPECT_EQ(held.lost_ratio(cause), 0) << cause;
}

TEST(OwnLimiter, AStreamedMatrixIsMemoryWhateverTheClockLoses) {
  LimiterSoak soak = uncapped_soak({8, 32768, 32768}, 2.149e9 / 3013e9);
  soak.counted_hertz = 1880e6;
  EXPECT_EQ(soak.limiter(), "memory");
  soak.reported_hertz = 1880e6;
  soak.power_capped = 1;
  EXPECT_EQ(soak.limiter(), "memory");
  soak.expect_losses_to_add_up();
  soak.hardware.architecture = 999;
  EXPECT_EQ(soak.limiter(), "memory");
}

TEST(OwnLimiter, AWideOutputThatTheCheckReadsAgainIsMemory) {
  EXPECT_EQ(uncapped_soak({32768, 32768, 8}, 2 * 2.149e9 / 2800e9).limiter(), "memory");
}

TEST(OwnLimiter, TheBoardTablesBandwidthWins) {
  LimiterSoak soak = uncapped_soak({8, 32768, 32768}, 2.149e9 / 3013e9);
  soak.conditions.datasheet_bytes_per_second = 30000e9;
  EXPECT_EQ(soak.limiter(), "kernel");
}

TEST(OwnLimiter, ATinyProductIsSmallKernels) {
  LimiterSoak soak = uncapped_soak({128, 128, 128}, 10e-6);
  EXPECT_EQ(soak.limiter(), "small_kernels");
  // Neither a CPU that falls behind nor its changing pace is another cause.
  soak.busy_ratio = 0.7;
  soak.settling_ops_per_second = 1.3 * soak.ops_per_second;
  EXPECT_EQ(soak.limiter(), "small_kernels");
  soak.expect_losses_to_add_up();
  soak.hardware.architecture = 999;
  EXPECT_EQ(soak.limiter(), "small_kernels");
}

TEST(OwnLimiter, OperandsInTheCacheAreNotMemory) {
  EXPECT_EQ(uncapped_soak({8, 4096, 4096}, 14e-6).limiter(), "small_kernels");
}

TEST(OwnLimiter, AJetsonsLibraryKernelIsNotSmall) {
  LimiterSoak soak = thor_soak(1, 0, std::nullopt);
  soak.hardware.l2_cache_bytes = 33.5e6;
  for (const std::int64_t edge : {1024, 8192}) {
    soak.shape = {edge, edge, edge};
    for (const double share : {0.41, 0.65}) {
      soak.ops_per_second = share * 258e12;
      EXPECT_EQ(soak.limiter(), "kernel");
    }
  }
}

TEST(OwnLimiter, ARivalOutranksThePowerCapWheneverItStarted) {
  struct Rival {
    double ops_per_second, idle_load, preempted;
  };
  for (const Rival& rival : {Rival{309e12, 1, 0.5}, Rival{482e12, 0.16, 0.16}}) {
    SCOPED_TRACE(rival.idle_load);
    const double rate = rival.ops_per_second;
    for (const LimiterSoak& soak :
         {LimiterSoak{.conditions{.idle_gpu_load_ratio = rival.idle_load}, .ops_per_second = rate},
          LimiterSoak{.ops_per_second = rate, .preempted_ratio = rival.preempted},
          LimiterSoak{.ops_per_second = rate, .settling_ops_per_second = 630e12}}) {
      EXPECT_EQ(soak.limiter(), "contention");
      EXPECT_TRUE(soak.diagnosis().remedies.contains("contention") && soak.diagnosis().remedies.contains("power_cap"));
      soak.expect_losses_to_add_up();
    }
  }
}

TEST(OwnLimiter, ARivalThatHasEndedIsNotNamed) {
  EXPECT_EQ(LimiterSoak{.conditions{.idle_gpu_load_ratio = 1}}.limiter(), "power_cap");
  EXPECT_EQ((LimiterSoak{.preempted_ratio = 0.5, .settling_ops_per_second = 309e12}.limiter()), "power_cap");
}

TEST(OwnLimiter, ThreeEventsASecondCannotCostFourPercent) {
  for (const auto& [cost, ratio] : {std::pair(std::optional(0.2e-3), 0.0006), {std::nullopt, 0.0075}}) {
    const LimiterSoak soak = thor_soak(0.96, 3, cost);
    EXPECT_EQ(soak.limiter(), "droop");
    EXPECT_NEAR(soak.lost_ratio("over_current"), ratio, 1e-9);
    EXPECT_NEAR(soak.lost_ratio("droop"), 0.04 - ratio, 1e-9);
    EXPECT_EQ(soak.result().throttled_seconds, 0);
    EXPECT_TRUE(soak.diagnosis().remedy);
    EXPECT_FALSE(soak.diagnosis().remedies.contains("over_current"));
    soak.expect_losses_to_add_up();
  }
}

TEST(OwnLimiter, ThorsEventsCostFivePercentWhetherOrNotCyclesShowIt) {
  for (const double counted_ratio : {0.95, 0.98, 1.0}) {
    for (const auto cost : {std::optional(0.2e-3), std::optional<double>()}) {
      const LimiterSoak soak = thor_soak(counted_ratio, 250, cost);
      EXPECT_EQ(soak.limiter(), "over_current");
      EXPECT_NEAR(soak.lost_ratio("over_current"), 0.05, 1e-9);
      EXPECT_EQ(soak.result().throttled_seconds, 6);
      soak.expect_losses_to_add_up();
    }
  }
}

}  // namespace
}  // namespace jetwatt
