#include "daemon/analysis/judge/comparison.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "daemon/report/comparison_report.hpp"

namespace jetwatt {
namespace {

RunResult passed_at(double ops_per_second) {
  RunResult run{.id = 1, .verdict = Verdict::kPass, .board = {.module = "Orin", .power_mode = "15W"}};
  auto& phase = run.phases.emplace_back();
  phase.settled = true;
  phase.conditions.ambient_celsius = 20;
  phase.ops_per_second = ops_per_second;
  phase.workloads.emplace_back().details = GemmDetails{.shape{8, 8, 8}};
  return run;
}

TEST(Comparing, NewSoftwareIsStillAlike) {
  auto later = passed_at(9);
  later.board.l4t = "38.1";
  EXPECT_EQ(against_baseline(passed_at(10), later).ratio, 0.9);
}

TEST(Comparing, RatesKeepTheUnitOfTheirPrecision) {
  EXPECT_THAT(report::comparison_text(passed_at(9e12), passed_at(8.9999e12), {}),
              ::testing::HasSubstr("9.00 TFLOP/s  9.00 TFLOP/s  +0.0 %"));
  auto integers = passed_at(20e12);
  integers.phases[0].workloads[0].precision = workloads::Precision::kInt8;
  EXPECT_THAT(report::comparison_text(passed_at(9e12), integers, {}), ::testing::HasSubstr("9.00 TFLOP/s  20.0 TOP/s"));
}

TEST(Comparing, ALoadThatMovesDataIsComparedByBandwidth) {
  const auto copying = [](double bytes_per_second) {
    auto run = passed_at(0);
    run.phases[0].workloads[0].details = BandwidthDetails{};
    run.phases[0].workloads[0].bytes_per_second = bytes_per_second;
    return run;
  };
  EXPECT_THAT(report::comparison_text(copying(70e9), copying(35e9), {}),
              ::testing::ContainsRegex("Bandwidth +70.0 GB/s +35.0 GB/s +-50.0 %"));
  EXPECT_EQ(compare(copying(1), passed_at(1)).differences.of_test.at(0),
            "workload: gpu0 bandwidth fp16 normal against gpu0 gemm fp16 8x8x8 normal");
}

TEST(Comparing, EachDifferenceIsNamedAndWithholdsTheRatio) {
  const std::map<std::string, void (*)(RunResult&)> changes{
      {"source", [](RunResult& run) { run.simulated = true; }},
      {"module", [](RunResult& run) { run.board.module = "Thor"; }},
      {"power mode: 15W against 25W", [](RunResult& run) { run.board.power_mode = "25W"; }},
      {"clocks", [](RunResult& run) { run.board.clocks_pinned = true; }},
      {"phases", [](RunResult& run) { run.phases.clear(); }},
      {"ambient: 20.0 °C against 40.0 °C", [](RunResult& run) { run.phases[0].conditions.ambient_celsius = 40; }},
      {"pace", [](RunResult& run) { run.phases[0].hold = HoldResult{10}; }},
      {"workload", [](RunResult& run) { run.phases[0].workloads[0].data = workloads::Data::kZeros; }}};
  for (const auto& [what, change] : changes) {
    auto other = passed_at(10);
    change(other);
    const auto result = against_baseline(passed_at(10), other);
    ASSERT_EQ(result.differences.size(), 1U) << what;
    EXPECT_TRUE(result.differences[0].starts_with(what)) << result.differences[0];
    EXPECT_FALSE(result.ratio);
  }
}

TEST(Comparing, AnotherUnitOrANearAmbientIsStatedAndKeepsTheRatio) {
  auto other = passed_at(9);
  other.host = "robot-2";
  other.board.l4t = "38.1";
  other.phases[0].conditions.ambient_celsius = 21.5;
  EXPECT_THAT(differences_between(passed_at(10), other).others,
              ::testing::ElementsAre("host: unknown against robot-2", "L4T: unknown against 38.1",
                                     "ambient: 20.0 °C against 21.5 °C"));
  EXPECT_EQ(against_baseline(passed_at(10), other).ratio, 0.9);
}

TEST(Comparing, PhasesAreMatchedByName) {
  const auto pairs_of = [](const std::string& first, const std::string& second) {
    std::array<RunResult, 2> runs;
    for (const char letter : first) runs[0].phases.emplace_back().name = letter;
    for (const char letter : second) runs[1].phases.emplace_back().name = letter;
    std::string found;
    for (const auto& pair : matching_phases(runs[0], runs[1]))
      found += std::to_string(pair.first) + std::to_string(pair.second) + ' ';
    return found;
  };
  EXPECT_EQ(pairs_of("abc", "ab"), "00 11 ");
  EXPECT_EQ(pairs_of("abc", "xcb"), "12 21 ");
  EXPECT_EQ(pairs_of("abab", "bab"), "01 10 32 ");
  EXPECT_EQ(pairs_of("ab", "ax"), "00 11 ");
  EXPECT_EQ(pairs_of("ab", "xyz"), "12 ");
  EXPECT_EQ(pairs_of("ab", ""), "");
}

RunResult heated_to(double celsius) {
  RunResult run = passed_at(10);
  PhaseResult& phase = run.phases[0];
  phase.seconds = 600;
  phase.throttled_seconds = 0;
  phase.conditions.throttle_celsius = 99;
  phase.temperature_celsius["tj"].max = celsius;
  phase.module_power_watts.max = 25;
  return run;
}

TEST(Comparing, ARunThatWasCutShortGivesBoundsAndNoDifference) {
  auto cut = heated_to(70);
  cut.phases[0].ended_early = true;
  auto settled = heated_to(60);
  settled.phases[0].thermal = ThermalResult{.plateau = true, .final_celsius = 60, .celsius_per_watt = 2};
  const std::string text = report::comparison_text(settled, cut, {});
  for (const char* row :
       {"Rise over ambient +40.0 °C +over 50.0 °C\n", "2.00 °C/W +over 2.00 °C/W\n",
        "Highest safe ambient +59.0 °C +under 49.0 °C\n", "Time to overheat +never +over 10 min 0 s\n"})
    EXPECT_THAT(text, ::testing::ContainsRegex(row));
}

TEST(Comparing, NoBoundComesFromABoardThatCoolsOrASensorInDoubt) {
  auto cooling = heated_to(70);
  cooling.phases[0].thermal = ThermalResult{.last_celsius = 65, .celsius_per_minute = -1};
  EXPECT_EQ(design_figures(cooling).rise_celsius.certainty, std::nullopt);
  auto frozen = heated_to(70);
  frozen.phases[0].doubts.temperature = "frozen";
  EXPECT_EQ(design_figures(frozen).highest_ambient_celsius.value, std::nullopt);
  EXPECT_EQ(design_figures(frozen).highest_ambient_celsius.remark, "frozen");
}

}  // namespace
}  // namespace jetwatt
