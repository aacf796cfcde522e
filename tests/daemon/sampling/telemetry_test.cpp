#include "daemon/sampling/telemetry.hpp"

#include <gmock/gmock.h>

#include "daemon/model/board.hpp"
#include "tests/daemon/scripted_host.hpp"

namespace jetwatt::testing {
namespace {

class TelemetryTest : public ::testing::Test {
 protected:
  TelemetryTest() { telemetry.set_sources({"rails"}); }
  void read(double seconds, double watts) {
    telemetry.update({"rails", Instant(Seconds(seconds)), Seconds(1), true, steady_board(watts)});
  }
  Board at(double seconds) const { return telemetry.board(Instant(Seconds(seconds))); }

  Telemetry telemetry;
};

TEST_F(TelemetryTest, AStaleSourceLeavesTheBoardAndFailsHealth) {
  read(10, 20);
  EXPECT_EQ(at(10.5).module_watts(), 20);
  EXPECT_THAT(health_faults(at(10.5)), ::testing::IsEmpty());
  EXPECT_EQ(at(11.5).module_watts(), std::nullopt);
  EXPECT_THAT(health_faults(at(11.5)), ::testing::Contains("source rails is down"));
}

TEST_F(TelemetryTest, EnergyIsNotIntegratedAcrossAGap) {
  read(10, 10);
  read(11, 30);
  read(50, 30);
  read(50.5, 30);
  EXPECT_EQ(at(50.5).module_joules, 35);
}

TEST_F(TelemetryTest, ThePeakForgetsAfterAMinute) {
  read(10, 30);
  read(40, 20);
  read(69, 10);
  EXPECT_EQ(at(69).module_peak_watts, 30);
  read(71, 10);
  EXPECT_EQ(at(71).module_peak_watts, 20);
}

TEST(BudgetOrder, IsUserDriverModeCurrentLimit) {
  Board board = steady_board();
  EXPECT_EQ(main_budget(board, {})->source, BudgetSource::kCurrentLimit);
  board.mode = sensors::PowerMode{.name = "15W", .watts = 15};
  EXPECT_EQ(main_budget(board, {})->source, BudgetSource::kMode);
  board.power->driver_limit_watts = 700;
  EXPECT_EQ(main_budget(board, {})->source, BudgetSource::kDriver);
  EXPECT_EQ(main_budget(board, 40)->ratio, 0.5);
}

}  // namespace
}  // namespace jetwatt::testing
