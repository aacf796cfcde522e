// The causes that follow from the board's readings alone, and each zone against its own trip.

#include <gmock/gmock.h>

#include "daemon/analysis/diagnose/board_limits.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/board_summary.hpp"
#include "daemon/analysis/measure/peak.hpp"
#include "daemon/analysis/measure/thermal.hpp"
#include "daemon/report/board_view.hpp"
#include "daemon/run/guards.hpp"
#include "daemon/sampling/recording.hpp"

namespace jetwatt {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A healthy Orin Nano Super in its fastest mode, which the test changes and lets run.
class BoardCauses : public ::testing::Test {
 protected:
  BoardCauses() {
    board.identity = {.module = "Orin Nano 8GB Super",
                      .datasheet_gpu_hertz = 1020e6,
                      .datasheet_memory_bytes_per_second = 102e9,
                      .datasheet_memory_hertz = 3199e6};
    board.mode = {.name = "MAXN_SUPER", .checked = true, .memory_cap_hertz = 3199e6};
    board.clocks = {{.name = "gpu", .hertz = 1020e6, .max_hertz = 1020e6, .top_hertz = 1020e6},
                    {.name = "emc", .max_hertz = 3199e6}};
    board.zones = {{"cpu", 50, 99, 104.5}, {"gpu", 52, 99, 104.5}};
    board.coolers = {{.name = "devfreq", .throttles = true}};
    board.activity = {.gpu_ratio = 0.6, .swap_used_bytes = 3e9, .swapped_bytes_per_second = 0};
  }

  Sample run_for(double seconds) {
    recording_.observe(samples_.last_cut(), board, Seconds(seconds));
    Sample sample = samples_.cut(samples_.last_cut() + Seconds(seconds));
    window_.merge(sample);
    return sample;
  }

  void set_gpu(double load_ratio, double hertz) {
    board.activity.value().gpu_ratio = load_ratio;
    board.clocks[0].hertz = hertz;
  }

  // Of all the time so far.
  std::vector<std::string> causes() const {
    std::vector<std::string> names;
    for (const auto& limit : diagnose_board(window_, conditions_of(board))) names.push_back(name(limit.cause));
    return names;
  }

  std::vector<std::string> status_warnings() {
    std::vector<std::string> kinds;
    for (const auto& warning : report::board_view({board, run_for(1)}).warnings) kinds.push_back(warning.kind);
    return kinds;
  }

  CheckResult check(const char* kind, double limit) const {
    PhaseResult phase{.seconds = 10, .settled = true, .conditions = conditions_of(board)};
    for (const auto& zone : board.zones) phase.temperature_celsius[zone.name] = {.max = zone.celsius, .coverage = 1};
    return evaluate({parse<CheckKind>(kind), limit, 0, 1}, {.phases = {phase}});
  }

  CheckResult mode_check() const { return self_check({}, board).at(2); }

  std::optional<double> peak_bandwidth() const {
    return peak_memory_bytes_per_second(conditions_of(board), {.integrated = true});
  }

  Board board;

 private:
  Recording recording_;
  Recording::Subscription samples_{recording_, Instant()};
  Sample window_;
};

TEST_F(BoardCauses, AHealthyBoardWithFullButQuietSwapHasNone) {
  EXPECT_THAT(status_warnings(), IsEmpty());
  EXPECT_THAT(causes(), IsEmpty());
  EXPECT_EQ(peak_bandwidth(), 102e9);
}

TEST_F(BoardCauses, TheGovernorIsNamedUnderPacedWork) {
  set_gpu(0, 306e6);
  run_for(60);
  set_gpu(0.3, 510e6);
  run_for(10);
  EXPECT_THAT(causes(), ElementsAre("governor"));
  EXPECT_THAT(status_warnings(), ElementsAre("governor"));
}

TEST_F(BoardCauses, ALowClockWhileIdleOrAtTheStartOfWorkIsNotTheGovernorsFault) {
  set_gpu(0.02, 306e6);
  EXPECT_THAT(status_warnings(), IsEmpty());
  run_for(10);
  set_gpu(0.9, 306e6);
  run_for(0.5);
  EXPECT_THAT(causes(), IsEmpty());
  set_gpu(0.99, 1020e6);
  run_for(10);
  EXPECT_THAT(causes(), IsEmpty());
}

TEST_F(BoardCauses, AClockThatHeatHoldsDownIsNotTheGovernors) {
  set_gpu(0.6, 510e6);
  board.coolers[0].state = 1;
  run_for(10);
  EXPECT_THAT(causes(), ElementsAre("thermal"));
}

TEST_F(BoardCauses, SwappingIsNamedUnlessItIsABriefTrickle) {
  run_for(100);
  board.activity.value().swapped_bytes_per_second = 5e6;
  run_for(2);
  EXPECT_THAT(causes(), IsEmpty());
  board.activity.value().swapped_bytes_per_second = 1e8;
  EXPECT_THAT(status_warnings(), ElementsAre("swap"));
  EXPECT_THAT(causes(), ElementsAre("swap"));
}

TEST_F(BoardCauses, AModeThatCapsTheMemoryLowersTheBandwidthsCeiling) {
  board.mode.value().memory_cap_hertz = board.clocks[1].max_hertz = 2133e6;
  EXPECT_THAT(status_warnings(), IsEmpty());
  EXPECT_THAT(causes(), ElementsAre("mode_cap"));
  EXPECT_NEAR(peak_bandwidth().value_or(0), 68e9, 0.1e9);
}

TEST_F(BoardCauses, AMemoryClockThatIsLockedLowIsNoAppliedMode) {
  board.clocks[1].locked_hertz = 665.6e6;
  EXPECT_EQ(board.mode_applied(), false);
  EXPECT_THAT(status_warnings(), ElementsAre("mode_not_applied"));
  EXPECT_THAT(causes(), ElementsAre("memory_clock"));
  EXPECT_EQ(mode_check().verdict, Verdict::kFail);
  EXPECT_THAT(mode_check().detail.text, HasSubstr("locked at 666 MHz"));
  EXPECT_NEAR(peak_bandwidth().value_or(0), 21.2e9, 0.1e9);
}

TEST_F(BoardCauses, ALockAtTheModesRateIsWrongOnlyIfTheOtherClocksScale) {
  board.clocks[1].locked_hertz = 3199e6;
  board.clocks_pinned = true;
  EXPECT_THAT(status_warnings(), IsEmpty());
  board.clocks_pinned = false;
  EXPECT_THAT(status_warnings(), ElementsAre("memory_clock_locked"));
  EXPECT_EQ(board.mode_applied(), true);
}

TEST_F(BoardCauses, MissingSuperModesAreMentionedAndFailNothing) {
  board.identity.value().super_gpu_hertz = 1020e6;
  EXPECT_THAT(status_warnings(), IsEmpty());
  board.clocks[0].top_hertz = 625e6;
  EXPECT_THAT(status_warnings(), ElementsAre("no_super_modes"));
  EXPECT_THAT(causes(), ElementsAre("mode_cap"));
  EXPECT_EQ(mode_check().verdict, Verdict::kPass);
  EXPECT_THAT(mode_check().detail.text, HasSubstr("Super modes"));
}

TEST_F(BoardCauses, AJetsonWithoutAModePassesNoCheck) {
  board.mode.reset();
  EXPECT_EQ(mode_check().verdict, Verdict::kInconclusive);
  board.declared_modes = {{.name = "15W"}};
  EXPECT_EQ(mode_check().verdict, Verdict::kFail);
}

TEST_F(BoardCauses, AWifiCardIsNotTheChip) {
  board.zones.push_back({"iwlwifi_1", 101});
  EXPECT_EQ(board.hottest_zone()->name, "gpu");
  EXPECT_EQ(run_for(1).hottest_zone().mean, 52);
  EXPECT_EQ(check("min_thermal_headroom", 30).value, 47);
  EXPECT_EQ(check("max_temperature", 90).value, 52);
  EXPECT_FALSE(thermal_stop(board, {.celsius = 85}, false));
  board.zones.erase(board.zones.begin(), board.zones.end() - 1);
  EXPECT_THAT(thermal_stop(board, {}, false).value_or(""), HasSubstr("blind"));
  EXPECT_EQ(check("min_thermal_headroom", 30).verdict, Verdict::kInconclusive);
}

TEST_F(BoardCauses, ADiskHasItsOwnTrips) {
  board.zones.push_back({"nvme", 20, 70, 85});
  EXPECT_EQ(conditions_of(board).throttle_celsius, 99);
  EXPECT_EQ(check("min_thermal_headroom", 30).value, 47);
  board.zones.back().celsius = 84;
  EXPECT_EQ(check("min_thermal_headroom", 30).value, -14);
  EXPECT_THAT(thermal_stop(board, {}, false).value_or(""), HasSubstr("zone nvme"));
}

TEST_F(BoardCauses, TheChipsZonesMayThrottleAtDifferentTemperatures) {
  board.zones = {{"gpu", 80, 92.5}, {"aux", 70, 89}, {"ao", 60}, {"iwlwifi_1", 90}};
  EXPECT_EQ(check("min_thermal_headroom", 5).value, 12.5);
  ThermalTrace trace;
  for (int second = 0; second < 300; ++second) trace.add(run_for(1));
  Conditions conditions = conditions_of(board);
  conditions.ambient_celsius = 25;
  const ThermalResult thermal = trace.result(conditions).value();
  EXPECT_NEAR(thermal.highest_ambient_celsius.value_or(0), 25 + 92.5 - thermal.final_high_celsius.value_or(0), 1e-6);
}

TEST_F(BoardCauses, NoPlateauIsDrawnAcrossAGap) {
  ThermalTrace trace;
  for (int second = 0; second < 100; ++second) trace.add(run_for(1));
  run_for(3600);
  for (int second = 0; second < 100; ++second) trace.add(run_for(1));
  EXPECT_FALSE(trace.result({}).value().plateau);
  board.coolers[0].state = 1;
  trace.add(run_for(1));
  EXPECT_EQ(trace.result({}).value().seconds_to_throttle, 3800);
}

}  // namespace
}  // namespace jetwatt
