// Properties over random runs. The seeds are fixed, and a failure names its own.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/analysis.hpp"
#include "daemon/sampling/recording.hpp"
#include "daemon/store/sample_codec.hpp"

namespace jetwatt::testing {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  double between(double least, double most) { return std::uniform_real_distribution(least, most)(engine_); }
  bool chance(double share) { return between(0, 1) < share; }

 private:
  std::mt19937 engine_;
};

struct CutRecording {
  std::vector<Sample> samples;
  double joules = 0;  // Added up here, reading by reading.
};

// Uneven readings, some unreadable and some late, cut into samples at instants that have nothing to do with them.
CutRecording cut_at_random(Dice& dice) {
  CutRecording recording;
  Instant now{Seconds(dice.between(0, 1e6))};
  Recording readings;
  Recording::Subscription samples(readings, now);
  const auto cut = [&](Instant at) {
    Sample& sample = recording.samples.emplace_back(samples.cut(at));
    sample.measured = true;
    sample.aligned = dice.chance(0.7);
  };
  for (int reading = 0; reading < 60; ++reading) {
    Board board;
    board.power.emplace();
    if (reading == 0 || dice.chance(0.9)) board.power->module_watts = dice.between(2, 60);
    readings.observe(now, board);
    const double gap_seconds = dice.chance(0.1) ? dice.between(1, 4) : dice.between(0.01, 0.4);
    // A reading stands for a second at most.
    recording.joules += board.power->module_watts.value_or(0) * std::min(gap_seconds, 1.0);
    if (dice.chance(0.3)) cut(now + Seconds(dice.between(0, gap_seconds)));
    now += Seconds(gap_seconds);
  }
  cut(now);
  recording.samples.back().aligned = true;
  return recording;
}

PhaseResult metered(const std::vector<Sample>& samples, const PhaseResult& loads = {}) {
  Analysis analysis;
  for (const Sample& sample : samples) analysis.add(sample, loads);
  return analysis.result(loads);
}

TEST(Property, EnergyAddsUpAcrossWindows) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const auto recording = cut_at_random(dice);
    EXPECT_NEAR(metered(recording.samples).module_energy_joules.value(), recording.joules, 1e-5);

    double joules = 0;
    std::vector<Sample> window;
    for (const Sample& sample : recording.samples) {
      window.push_back(sample);
      if (&sample != &recording.samples.back() && (!sample.aligned || dice.chance(0.6))) continue;
      joules += metered(std::exchange(window, {})).module_energy_joules.value_or(0);
    }
    EXPECT_NEAR(joules, recording.joules, 1e-5);
  }
}

TEST(Property, StoredSamplesKeepTheirEnergy) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    auto recording = cut_at_random(dice);
    SampleCodec writer({});
    std::vector<Bytes> rows;
    rows.reserve(recording.samples.size());
    for (const Sample& sample : recording.samples) rows.push_back(writer.encode(sample));

    SampleCodec reader(writer.channels());
    double rounding_joules = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      Sample& sample = recording.samples[i];
      // Half a milliwatt throughout, and half a millisecond of the time for which it was known.
      rounding_joules += 0.00051 * (sample.seconds + sample.module_watts.mean);
      sample = reader.decode({reinterpret_cast<const char*>(rows[i].data()), rows[i].size()});
    }
    EXPECT_NEAR(metered(recording.samples).module_energy_joules.value(), recording.joules, rounding_joules);
  }
}

// Two minutes and more of a GEMM, in which `blind` takes readings out of a stretch of at least `least_share`.
template <class Blind>
PhaseResult phase_with_blind_stretch(Dice& dice, double least_share, Blind blind) {
  constexpr int kSamples = 20;
  constexpr double kSeconds = 10;
  PhaseResult loads;
  loads.budget = Budget{25};
  loads.conditions.throttle_celsius = 99;
  auto& gemm = loads.workloads.emplace_back();
  gemm.product_operations = 1e12;
  gemm.hardware = workloads::Hardware{.architecture = 87, .sms = 8};
  gemm.clock_cap_hertz = 1e9;

  const double share = dice.chance(0.3) ? 1 : dice.between(least_share, 1);
  const double from = dice.between(0, 1 - share) * kSamples;
  const auto held = [&](double least, double most) {
    const double value = dice.between(least, most);
    return Level{kSeconds, value, value, value};
  };
  std::vector<Sample> samples;
  for (int i = 0; i < kSamples; ++i) {
    Sample sample{.end_seconds = (i + 1) * kSeconds, .seconds = kSeconds, .measured = true, .aligned = true};
    sample.module_watts = held(5, 20);
    sample.zone_celsius["gpu"] = held(40, 70);
    sample.input_volts = held(4.9, 5.1);
    sample.current_ratio = held(0.2, 0.8);
    sample.thermally_throttled = {kSeconds};
    sample.work = {{.seconds = kSeconds, .verified = 50, .busy_seconds = kSeconds}};
    if (i + 1 > from && i < from + share * kSamples) blind(sample);
    samples.push_back(sample);
  }
  return metered(samples, loads);
}

TEST(Analysis, ReadingsAfterTheLastProductCountAsExtremesButNotInMeans) {
  const auto sample = [](double end_seconds, bool aligned, double celsius, double amperes, double volts) {
    Sample made{.end_seconds = end_seconds, .seconds = 1, .measured = true, .aligned = aligned};
    made.zone_celsius["gpu"] = Level::steady(celsius, 1);
    made.module_watts = made.rail_watts["VDD_IN"] = Level::steady(amperes * volts, 1);
    made.input_volts = Level::steady(volts, 1);
    made.input_amperes = Level::steady(amperes, 1);
    made.current_ratio = Level::steady(amperes / 8, 1);
    return made;
  };
  const PhaseResult phase = metered({sample(1, true, 70, 2, 5), sample(2, false, 104, 6, 4.5)}, {});
  EXPECT_EQ(phase.all_zones().max, 104);
  EXPECT_EQ(phase.module_power_watts.max, 27);
  EXPECT_EQ(phase.rails.at("VDD_IN").max, 27);
  EXPECT_EQ(phase.input_volts.min, 4.5);
  EXPECT_EQ(phase.input_amperes.max, 6);
  EXPECT_EQ(phase.current_limit_ratio.max, 0.75);
  EXPECT_EQ(phase.seconds, 1);
  EXPECT_EQ(phase.temperature_celsius.at("gpu").mean, 70);
  EXPECT_EQ(phase.module_energy_joules, 10);
}

struct Dependence {
  std::vector<std::string> checks;
  double least_share;  // Of a phase, for which the readings must be absent to leave it in doubt.
  void (*blind)(Sample&);
};

// A run of one check, with a limit that any reading meets.
RunResult judged_leniently(CheckKind kind, std::vector<PhaseResult> phases, std::size_t planned_phases) {
  RunResult run{.phases = std::move(phases)};
  const double limit = type_of(kind).bound == CheckType::kFloor ? -1e30 : 1e30;
  run.checks = {evaluate({kind, limit, 0, planned_phases}, run)};
  judge(run);
  return run;
}

TEST(Property, AbsentDataNeverGivesAPass) {
  const std::vector<Dependence> dependences{
      {{"max_power", "max_mean_power", "min_power_headroom"}, 0.21, [](Sample& s) { s.module_watts = {}; }},
      {{"max_temperature", "min_thermal_headroom"}, 0.21, [](Sample& s) { s.zone_celsius.clear(); }},
      {{"min_input_voltage", "max_voltage_drop"}, 0.21, [](Sample& s) { s.input_volts = {}; }},
      {{"min_current_headroom"}, 0.21, [](Sample& s) { s.current_ratio = {}; }},
      {{"max_throttled"}, 0.21, [](Sample& s) { s.thermally_throttled = {}; }},
      {{"min_rate", "min_peak_ratio", "max_sag", "max_wrong_products"}, 1, [](Sample& s) { s.work = {Work{}}; }}};
  for (unsigned seed = 0; seed < 20; ++seed) {
    Dice dice(seed);
    const PhaseResult whole = phase_with_blind_stretch(dice, 0, [](Sample&) {});
    for (const auto& dependence : dependences) {
      std::vector<PhaseResult> phases(3, whole);
      phases[seed % 3] = phase_with_blind_stretch(dice, dependence.least_share, dependence.blind);
      for (const auto& check : dependence.checks) {
        const auto kind = parse<CheckKind>(check);
        SCOPED_TRACE(fmt::format("{}, seed {}", name(kind), seed));
        EXPECT_EQ(judged_leniently(kind, {whole, whole}, 2).verdict, Verdict::kPass);
        EXPECT_EQ(judged_leniently(kind, {whole, whole}, 3).verdict, Verdict::kInconclusive);
        const RunResult run = judged_leniently(kind, phases, 3);
        EXPECT_EQ(run.checks.front().verdict, Verdict::kInconclusive);
        EXPECT_EQ(run.verdict, Verdict::kInconclusive);
      }
    }
  }
}

}  // namespace
}  // namespace jetwatt::testing
