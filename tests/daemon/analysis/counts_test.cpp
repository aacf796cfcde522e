#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "daemon/analysis/judge/comparison.hpp"
#include "daemon/analysis/judge/conclusion.hpp"
#include "daemon/analysis/measure/idle_power.hpp"
#include "daemon/program/statsd_socket.hpp"

namespace jetwatt {
namespace {

Tally tally_of(const std::string& datagram) {
  Tally tally;
  add_statsd_lines(datagram, tally);
  return tally;
}

Sample drawing(double watts, double seconds) {
  return {.seconds = seconds, .module_watts = Level::steady(watts, seconds)};
}

RunResult command_costing(double per_second, std::optional<double> joules_each) {
  RunResult run{.id = 1, .kind = RunKind::kExec, .plan = "exec"};
  run.command = CommandResult{.line = "infer", .exit_status = 0, .completed = true};
  run.phases.emplace_back().counts["frame"] = {100, per_second, joules_each};
  return run;
}

std::optional<Verdict> verdict_on(RunResult run) {
  judge_command(run, {.program = {.baseline = BaselinePlan{0.05}}}, {command_costing(100, 0.2)});
  return run.verdict;
}

TEST(Statsd, CountersAreReadAsClientsSendThem) {
  const Tally tally =
      tally_of("frame:32|c\r\nframe:1|c|@0.1|#camera:left\nframe:1:2|c\nframe,camera=left:5|c\n\napp.año:0.5|c|T17\n");
  EXPECT_EQ(tally.items, (Items{{"frame", 50}, {"app.año", 0.5}}));
  EXPECT_TRUE(tally.dropped.empty());
}

TEST(Statsd, ABadLineIsDroppedAlone) {
  for (const std::string line : {"frame", "frame:1", "frame:|c", ":1|c", "frame:-1|c", "frame:nan|c", "frame:1e99|c",
                                 "frame:1|c|@0", "frame:1|c|@2", "a b:1|c", "\xff:1|c"}) {
    const Tally tally = tally_of(line + "\ngood:1|c");
    EXPECT_EQ(tally.items, (Items{{"good", 1}})) << line;
    EXPECT_EQ(tally.dropped, (Items{{"malformed", 1}})) << line;
  }
  EXPECT_EQ(tally_of("depth:3|g").dropped, (Items{{"not_a_counter", 1}}));
}

TEST(Statsd, AClientsReportOnItselfIsNoItemAndNoFault) {
  const Tally tally = tally_of("datadog.dogstatsd.client.metrics:1|c|#client:py\nframe:8|c|#cam:0");
  EXPECT_EQ(tally.items, (Items{{"frame", 8}}));
  EXPECT_TRUE(tally.dropped.empty());
}

TEST(Statsd, LimitsHold) {
  std::string lines;
  for (int i = 0; i < 70; ++i) lines += "n" + std::to_string(i) + ":1|c\n";
  const Tally tally = tally_of(lines + "n0:1|c");
  EXPECT_EQ(tally.items.size(), 64U);
  EXPECT_EQ(tally.items.at("n0"), 2);
  EXPECT_EQ(tally.dropped, (Items{{"too_many_names", 6}}));
  EXPECT_EQ(tally_of(std::string(100, 'a') + ":1|c").items.size(), 1U);
  EXPECT_EQ(tally_of(std::string(101, 'a') + ":1|c").items.size(), 0U);
  EXPECT_EQ(tally_of("a:1|c" + std::string(kLongestDatagram, '\n')).dropped, (Items{{"too_long", 1}}));
}

TEST(ItemCost, FractionsAddUpAcrossSamples) {
  Tally tally;
  double sampled = 0;
  for (int i = 0; i < 100; ++i) {
    const Tally before = tally;
    tally.add("frame", 0.3);
    sampled += tally.since(before).items["frame"];
  }
  EXPECT_EQ(sampled, 30);
}

TEST(ItemCost, IdlePowerIsOfRestInThisMode) {
  Board board;
  board.clocks_pinned = false;
  IdlePower idle;
  const auto pass = [&](int seconds, double watts, double gpu_ratio) {
    Sample sample = drawing(watts, 1);
    sample.gpu_load_ratio = Level::steady(gpu_ratio, 1);
    for (int i = 0; i < seconds; ++i) idle.add(sample, board);
  };
  pass(10, 20, 0.9);
  EXPECT_EQ(idle.watts(board), std::nullopt);
  pass(1, 12, 0);
  pass(3, 5, 0);
  EXPECT_EQ(idle.watts(board), 5);
  pass(60, 9, 0);
  EXPECT_EQ(idle.watts(board), 5);
  board.clocks_pinned = true;
  EXPECT_EQ(idle.watts(board), std::nullopt);
}

TEST(CommandBaseline, SlowerOrHungrierFails) {
  EXPECT_EQ(verdict_on(command_costing(97, 0.205)), Verdict::kPass);
  EXPECT_EQ(verdict_on(command_costing(90, 0.2)), Verdict::kFail);
  EXPECT_EQ(verdict_on(command_costing(120, 0.22)), Verdict::kFail);
  EXPECT_EQ(verdict_on(command_costing(100, std::nullopt)), Verdict::kInconclusive);
  RunResult other = command_costing(100, 0.2);
  other.board.power_mode = "7W";
  EXPECT_EQ(verdict_on(other), Verdict::kInconclusive);
}

}  // namespace
}  // namespace jetwatt
