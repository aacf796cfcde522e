#include "daemon/report/board_view.hpp"

#include <gmock/gmock.h>

namespace jetwatt::report {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// A state with the history that `--watch` would have.
struct Status : BoardState {
  RecentBoards recent;

  void remember() {
    recent.add(board);
    earlier_alarm_events = recent.earlier_alarm_events();
  }
};

std::string text_of(const Status& status) {
  return status_text(board_view(status), status.recent, {});
}

std::string screen_of(const Status& status, Terminal terminal) {
  return status_screen(board_view(status), status.recent, terminal);
}

Status calm_status() {
  Status status;
  status.board.power = {.rails = {{"VDD_IN", "", 5, 2, 10}, {"VDD_SOC", "VDD_IN", 5, 1, 5}},
                        .limits = {{"VDD_IN", 4, 5}},
                        .input_rail = "VDD_IN",
                        .module_watts = 10};
  status.board.zones = {{"gpu", 60, 99}};
  status.board.fan = {0.1, 0};
  status.board.overcurrent_events = {{"oc3", 1417}};
  return status;
}

std::vector<std::string> warning_kinds(const Status& status) {
  std::vector<std::string> kinds;
  for (const auto& warning : board_view(status).warnings) kinds.push_back(warning.kind);
  return kinds;
}

TEST(StatusWarnings, EachFaultIsNamedAndACalmBoardHasNone) {
  auto status = calm_status();
  EXPECT_THAT(warning_kinds(status), IsEmpty());
  status.board.fan->pwm_ratio = 1;
  status.board.zones[0].celsius = 96;
  status.board.power->rails[0] = {"VDD_IN", "", 4.7, 3.9, 18.3};
  status.board.mode = {.checked = true, .mismatches = {{"a", "apply"}, {"b", "apply"}}};
  status.user_budget_watts = 9;
  status.other_warnings = {{"extra", "what", "remedy"}};
  EXPECT_THAT(warning_kinds(status), ElementsAre("fan_stalled", "little_headroom", "low_input_voltage",
                                                 "at_current_limit", "mode_not_applied", "over_budget", "extra"));
}

TEST(StatusWarnings, ThrottlingExplainsALowerCap) {
  auto status = calm_status();
  status.board.coolers = {{"devfreq", 2, true}};
  status.board.mode = {.checked = true, .mismatches = {{"lower", "apply", true}}};
  EXPECT_THAT(warning_kinds(status), ElementsAre("thermal_throttling"));
}

TEST(StatusWarnings, OnlyARecentRiseOfAnAlarmWarns) {
  auto status = calm_status();
  status.remember();
  status.board.overcurrent_events["oc3"] += 3;
  status.remember();
  EXPECT_THAT(text_of(status), HasSubstr("oc3 +3"));
  for (int i = 0; i < 10; ++i) status.remember();
  EXPECT_THAT(warning_kinds(status), IsEmpty());
}

TEST(StatusWarnings, ASummedLimitNeedsAllItsRails) {
  const auto board = calm_status().board;
  EXPECT_EQ(limit_use(board, {"VDD_IN+VDD_SOC", std::nullopt, 6}).value().ratio(), 0.5);
  EXPECT_FALSE(limit_use(board, {"VDD_IN+GONE", std::nullopt, 6}));
}

std::vector<std::string> answer_of(const Status& status) {
  return board_view(status).answer.sentences;
}

TEST(StatusAnswer, ACalmBoardClaimsNoMoreThanItsReadingsShow) {
  auto status = calm_status();
  EXPECT_THAT(answer_of(status), ElementsAre("The board does not show whether it is throttled."));
  status.throttling[Limiter::kThermal] = {.lost_ratio = 0};
  EXPECT_THAT(answer_of(status), ElementsAre("Nothing throttles the board now."));
  status.board.identity = {.simulated = true};
  EXPECT_THAT(answer_of(status), ElementsAre("Nothing throttles the simulated board now."));
  status.throttling[Limiter::kOverCurrent] = {.undecided = true};
  EXPECT_THAT(answer_of(status), ElementsAre(HasSubstr("shows no loss"), HasSubstr("`jetwatt status --watch`")));
  status.throttling[Limiter::kOverCurrent].events_per_second = 30;
  EXPECT_THAT(answer_of(status).front(), HasSubstr("may be throttled now: over-current acts at an unknown cost."));
  EXPECT_THAT(answer_of(status).back(), HasSubstr("30.0 events a second may be harmless"));
  status.throttling[Limiter::kOverCurrent].events_per_second = 300;
  EXPECT_THAT(answer_of(status).back(), HasSubstr("at its current limit"));
}

TEST(StatusAnswer, AStalledFanIsTheRemedyForHeat) {
  auto status = calm_status();
  status.throttling = {{Limiter::kThermal, {.active = true, .lost_ratio = 0.4}}};
  status.board.fan = sensors::Fan{.pwm_ratio = 1, .rpm = 0};
  EXPECT_THAT(answer_of(status).back(), HasSubstr("reports 0 rpm: check that it is plugged in"));
}

TEST(StatusAnswer, TheCostliestCauseComesFirstAndGivesTheRemedy) {
  auto status = calm_status();
  status.throttling = {{Limiter::kOverCurrent, {.active = true, .lost_ratio = 0.148}},
                       {Limiter::kThermal, {.active = true, .lost_ratio = 0.4}}};
  EXPECT_THAT(answer_of(status),
              ElementsAre("The board is throttled now: heat costs an estimated 40 % of the time, and over-current "
                          "costs an estimated 15 % of the time.",
                          "Check the fan, heat sink and air flow, or choose a lower power mode."));
}

TEST(StatusAnswer, WithoutThrottlingItIsTheGravestWarning) {
  auto status = calm_status();
  status.throttling[Limiter::kThermal] = {.lost_ratio = 0};
  status.other_warnings = {{"history", "the state folder does not answer", "check its disk", "/secret"}};
  EXPECT_THAT(answer_of(status),
              ElementsAre("Nothing throttles the board now, but it has a warning: the state folder does not answer.",
                          "Check its disk."));
  status.board.coolers = {{"devfreq", 2, true}};
  EXPECT_THAT(answer_of(status).front(),
              HasSubstr("no loss to throttling now, but it has 2 warnings, and this is the gravest: heat is"));
  EXPECT_EQ(board_view(status).throttling.front().value, "heat");
}

TEST(StatusPage, ADiscreteGpuHasNoRemainder) {
  Status status;
  status.board.power = {.rails = {{.name = "GPU0", .watts = 350}}, .input_rail = "GPU0", .module_watts = 350};
  EXPECT_THAT(text_of(status), Not(HasSubstr("unmetered")));
  EXPECT_THAT(text_of(calm_status()), HasSubstr("unmetered"));
}

TEST(StatusPage, OnlyEqualNeighbouringCoresShareALine) {
  Status status;
  status.board.clocks = {{"cpu0", 1e9}, {"cpu1", 1e9}, {"cpu2", 1e9}, {"cpu4", 1e9}, {"cpu5", 2e9}};
  EXPECT_THAT(text_of(status), HasSubstr("  cpu0-2  1000 MHz\n  cpu4    1000 MHz\n  cpu5    2000 MHz\n"));
}

TEST(StatusPage, NormalProblemsAreFolded) {
  Status status;
  status.board.sources = {{.problems = {{"cv0", "off", true}, {"cv1", "off", true}, {"emc", "root only"}}}};
  EXPECT_THAT(text_of(status), HasSubstr("Not read: emc: root only\n2 sensors are powered down"));
}

// As much as any Jetson shows: an AGX Xavier's rails, an AGX Orin's zones and engines, and Thor's cores and limits.
Status crowded_status() {
  Status status = calm_status();
  Board& board = status.board;
  board.identity = {.module = "AGX Orin 64GB", .l4t = "36.4.4"};
  board.mode = {.name = "MODE_50W", .watts = 50};
  for (const char* rail : {"VDD_CPU_SOC_MSS", "VIN_SYS_5V0", "VDDQ_VDD2_1V8AO"})
    board.power->rails.push_back({rail, "VDD_IN", 20, 1, 20});
  board.power->rail_limits = {{"VDD_IN", 168, 4, 29}};
  for (const char* zone : {"cpu", "tj", "cv0", "cv1", "cv2", "soc0", "soc1", "soc2", "tboard", "tdiode"})
    board.zones.push_back({zone, 60, 99});
  board.activity = {1, 1, 1, 1, 60e9, 130e9, 20e9, 65e9};
  board.clocks = {{"gpu", 1.3e9, 3e8, 1.3e9}, {"emc", 3.2e9}};
  board.gpu_memory = {.used_bytes = 40e9};
  for (int i = 0; i < 14; ++i) {
    board.activity->cores.push_back({i, true, 1});
    board.clocks.push_back({"cpu" + std::to_string(i), 1e9 + i * 1e8, 1e8, 2.6e9});
    board.gpu_memory->processes.push_back({i + 1, "検出器検出", 2e9});
  }
  for (const char* engine : {"dla0", "dla1", "pva0", "nvenc", "nvdec", "nvjpg0", "nvjpg1", "vic", "ofa"})
    board.engines.push_back({engine, true, 9e6, 1.6e9, 1});
  status.run = {.plan = "nightly"};
  status.run->recent.emplace().ops_per_second = 7.9e12;
  status.run->recent->workloads.emplace_back();
  for (int i = 0; i < 100; ++i) status.remember();
  return status;
}

TEST(StatusScreen, TheLargestBoardFits80By24WithItsHistoryItsRateAndAnyWarnings) {
  Status status = crowded_status();
  for (int warnings = 0; warnings < 6; ++warnings) {
    const auto lines = fit(screen_of(status, {.columns = 80, .rows = 24}), 24);
    const std::string screen = text::join(lines, "\n");
    for (const auto& line : lines) EXPECT_LE(width(line), 80) << screen;
    for (const char* part :
         {"The board", "7.90 T", "hottest", "last 44 s", "tdiode 60.0", "ofa 100%@1600", "検出器", "oc3: 1417"})
      EXPECT_THAT(screen, HasSubstr(part));
    EXPECT_EQ(screen.find("Warning: ") != std::string::npos, warnings > 0) << screen;
    status.other_warnings.push_back({"kind", text::join(std::vector<std::string>(30, "wrong"), " "), "remedy"});
  }
}

TEST(StatusScreen, ATallWindowHasTheFullPageAndATinyOneStillDraws) {
  const Status status = crowded_status();
  EXPECT_EQ(screen_of(status, {.rows = 70}), text_of(status));
  EXPECT_THAT(screen_of(status, {.columns = 1, .rows = 1}), HasSubstr("Power"));
}

TEST(StatusPage, TheWarningsAndTheAnswerOutlastScrolling) {
  Status status = crowded_status();
  status.other_warnings = {{"restart_hold", "scheduled runs are blocked", "acknowledge"}};
  const BoardView view = board_view(status);
  const std::string answer = answer_text(view.answer, {});
  const std::string warning = "Warning: scheduled runs are blocked → acknowledge\n";
  EXPECT_THAT(text_of(status), ::testing::AllOf(::testing::StartsWith(answer), ::testing::EndsWith(warning)));
  EXPECT_EQ(status_text(view, status.recent, {.rows = 24}), text_of(status) + '\n' + answer);
}

TEST(StatusPage, AGapInHistoryStaysAGap) {
  EXPECT_EQ(sparkline({0, std::nullopt, 10}, 0, 10), "▁ █");
}

TEST(StatusPage, BlankLinesGoBeforeContent) {
  EXPECT_THAT(fit("a\n\nb\n\nc\n", 4), ElementsAre("a", "", "b", "c"));
  EXPECT_THAT(fit("a\n\nb\n\nc\n", 2), ElementsAre("a", HasSubstr("2 more lines")));
}

}  // namespace
}  // namespace jetwatt::report
