// The terminal, the watch screen, JSON and the live page say the same of one board.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "daemon/report/board_view.hpp"
#include "daemon/web/page/live_page.hpp"

namespace jetwatt::page {
namespace {

// A busy GPU at half of its cap, a sagging supply, and two warnings from the state folder.
report::BoardState troubled_board() {
  report::BoardState state;
  Board& board = state.board;
  board.power = {.rails = {{"VDD_IN", "", 4.7, 2, 9.4}}, .input_rail = "VDD_IN", .module_watts = 9.4};
  board.zones = {{"gpu", 61.5, 99}};
  board.clocks = {{"gpu", 510e6, 306e6, 1020e6}};
  board.activity = {.gpu_ratio = 1};
  board.gpu_memory = {.used_bytes = 1 << 20, .processes = {{7, "secret-model", 1 << 20}}};
  state.latest.gpu_hertz = Level::steady(510e6, 1);
  state.latest.gpu_cap_hertz = Level::steady(1020e6, 1);
  state.latest.gpu_load_ratio = Level::steady(1, 1);
  state.user_budget_watts = 20;
  state.throttling[Limiter::kThermal] = {};
  state.other_warnings = {{"restart_hold", "scheduled runs are blocked", "acknowledge"},
                          {"history", "the state folder does not answer", "check its disk", "/secret"}};
  return state;
}

std::string on_one_line(const std::string& wrapped) {
  return fmt::format("{}", fmt::join(text::words(wrapped), " "));
}

TEST(BoardView, EveryLayoutHasTheSameFiguresAndWarnings) {
  const auto view = report::board_view(troubled_board());
  const std::string terminal = on_one_line(status_text(view, {}, {}));
  const std::string dense = on_one_line(status_screen(view, {}, {.columns = 200, .rows = 13}));
  const std::string html = present_html({report::board_view(made_public(troubled_board()))}).source();
  const std::string json = status_json(view);
  ASSERT_THAT(dense, ::testing::HasSubstr("On GPU"));
  ASSERT_EQ(view.warnings.size(), 4);
  for (const std::string& layout : {terminal, dense, html, json}) {
    for (const char* words : {"VDD_IN is at 4.70 V", "the governor costs an estimated 50.0 % of the time",
                              "sudo jetson_clocks", "scheduled runs are blocked", "the state folder does not answer",
                              "The board is throttled now: the governor costs an estimated 50 % of the time."})
      EXPECT_THAT(layout, ::testing::HasSubstr(words));
  }
  for (const std::string& layout : {terminal, dense, html}) {
    for (const char* words : {"9.4 W", "47 % of the 20.0 W budget", "61.5", "510 of 1020 MHz", "100 %"})
      EXPECT_THAT(layout, ::testing::HasSubstr(words));
  }
  EXPECT_THAT(html, ::testing::HasSubstr("Throttling</small><b class='bad'>the governor<"));
  EXPECT_THAT(html, ::testing::Not(::testing::HasSubstr("none seen")));
}

TEST(LivePage, LongNamesStayWhole) {
  const std::string name = std::string(60, 'n') + ".left";
  LivePresent present{report::board_view({})};
  present.counts[name] = {};
  present.latency.longest_gap_seconds[name] = 1;
  EXPECT_THAT(present_html(present).source(),
              ::testing::AllOf(::testing::HasSubstr(name + "<"), ::testing::HasSubstr(name + ", longest gap")));
}

TEST(BoardView, OnlyThePageLacksWhatIsPrivate) {
  const auto view = report::board_view(troubled_board());
  for (const std::string& layout : {status_text(view, {}, {}), status_json(view)})
    EXPECT_THAT(layout, ::testing::AllOf(::testing::HasSubstr("/secret"), ::testing::HasSubstr("secret-model")));
  const std::string html = present_html({report::board_view(made_public(troubled_board()))}).source();
  EXPECT_THAT(html,
              ::testing::AllOf(::testing::HasSubstr("1 process"), ::testing::Not(::testing::HasSubstr("secret"))));
}

}  // namespace
}  // namespace jetwatt::page
