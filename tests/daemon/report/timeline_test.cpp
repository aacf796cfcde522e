#include <gmock/gmock.h>

#include "daemon/report/html/chart.hpp"
#include "daemon/report/html/timeline.hpp"
#include "daemon/report/run_report.hpp"

namespace jetwatt::report {
namespace {

Level second_at(double value) {
  return {1, value, value, value};
}

// The outline of the first path of that style.
std::string path_styled(const std::string& page, const std::string& style) {
  const auto begin = page.find('M', page.find("<path class='" + style));
  return page.substr(begin, page.find('\'', begin) - begin);
}

TEST(Timeline, AClockAxisHasRoundTimesAndNamesItsZone) {
  constexpr double kChristmas = 1798156800;  // 2026-12-25 00:00 UTC
  const auto labels = [](const Axis& axis) {
    std::string all;
    for (const auto& tick : axis.ticks) all += tick.label + '|';
    return all;
  };
  const auto local_axis = [](double start, double seconds) {
    return clock_axis({start, local_time_zone(start)}, seconds);
  };
  setenv("TZ", "IST-5:30", 1);
  tzset();
  EXPECT_EQ(labels(local_axis(kChristmas + 60, 2 * 86400)), "12:00 +0530|Dec 26|12:00|Dec 27|");
  EXPECT_EQ(local_axis(kChristmas + 60, 2 * 86400).ticks.front().value, 6.5 * 3600 - 60);
  setenv("TZ", "UTC", 1);
  tzset();
  const Axis minutes = local_axis(kChristmas - 130, 300);
  EXPECT_EQ(labels(minutes), "23:58 UTC|23:59|Dec 25|00:01|00:02|");
  EXPECT_EQ(minutes.ticks.front().value, 10);
  EXPECT_EQ(labels(local_axis(kChristmas + 60, 2 * 86400)), "12:00 UTC|Dec 26|12:00|Dec 27|");
  EXPECT_EQ(local_axis(kChristmas + 60, 30 * 86400).ticks.size(), 6U);
}

TEST(Timeline, TicksAreRoundInTheAxisOwnUnit) {
  constexpr double kGibibyte = 1 << 30;
  const Axis axis = value_axis(0, 5.63 * kGibibyte, kGibibyte);
  ASSERT_EQ(axis.ticks.size(), 4U);
  for (const auto& tick : axis.ticks) EXPECT_EQ(std::stod(tick.label) * kGibibyte, tick.value);
}

TEST(Timeline, KeepsOneSamplesSpikeInThreeDays) {
  const RunResult run{.seconds = 72 * 3600};
  Timeline timeline(run);
  for (int t = 1; t <= run.seconds; ++t)
    timeline.add({.end_seconds = 1.0 * t, .seconds = 1, .module_watts = second_at(t == 100'003 ? 45 : 10)});
  EXPECT_LE(timeline.columns().size(), Timeline::kColumns + 1);
  const auto page = run_html(run, timeline);
  EXPECT_THAT(page, ::testing::HasSubstr("10.0 to 45.0"));
  EXPECT_THAT(page, ::testing::HasSubstr("peak 45.0 W at 27 h 46 min"));
  EXPECT_THAT(page, ::testing::HasSubstr(" 10.0 10.3,10.0,45.0 10.0 "));
  // A tenth from the top of an axis that ends at 50 W.
  EXPECT_THAT(path_styled(page, "ink band"), ::testing::HasSubstr(",400 "));
}

TEST(Timeline, GivesAPeakNoFinerTimeThanItsSampleHas) {
  setenv("TZ", "UTC", 1);
  tzset();
  const auto charts_of = [](const RunResult& run) {
    Timeline timeline(run);
    for (const int t : {300, 600})
      timeline.add({.end_seconds = 1.0 * t, .seconds = 300, .module_watts = second_at(t / 30.0)});
    return timeline_charts(run, timeline).source();
  };
  RunResult run{.kind = RunKind::kRecording, .seconds = 600};
  EXPECT_THAT(charts_of(run), ::testing::HasSubstr(" W in the 5 min 0 s from Jan 01 00:05:00 UTC"));
  run.kind = RunKind::kImport;
  EXPECT_THAT(charts_of(run), ::testing::HasSubstr(" W at Jan 01 00:05:00 UTC"));
  run.notes.emplace_back("log_without_date", "");
  EXPECT_THAT(charts_of(run), ::testing::HasSubstr(" W at 5 min 0 s"));
}

TEST(Timeline, ShadesOverCurrentAlarmsOnlyWhereTheyAreBlamed) {
  const auto is_shaded = [](const PhaseResult& phase, const LevelsByName& findings) {
    const RunResult run{.seconds = 20, .phases = {phase}};
    Timeline timeline(run);
    for (int t = 1; t <= 20; ++t) {
      timeline.add({.end_seconds = 1.0 * t,
                    .seconds = 1,
                    .over_current_events = {1, 1.0 * t, t - 1.0, 1.0 * t},
                    .gpu_hertz = second_at(1e9),
                    .throttled_by = findings});
    }
    return timeline_charts(run, timeline).source().find("warn shade") != std::string::npos;
  };
  EXPECT_FALSE(is_shaded({}, {}));
  EXPECT_TRUE(is_shaded({}, {{"over_current", second_at(1)}}));
  PhaseResult counted;
  counted.throttled_seconds = counted.throttled_seconds_by_cause["over_current"] = 20;
  EXPECT_TRUE(is_shaded(counted, {}));
}

TEST(Timeline, BreaksTheLineWhereASensorOrTheRecordIsMissing) {
  const RunResult run{.seconds = 50};
  Timeline timeline(run);
  for (int t = 1; t <= 50; ++t) {
    if (t / 10 != 1)
      timeline.add({.end_seconds = 1.0 * t, .seconds = 1, .module_watts = t / 10 == 3 ? Level{} : second_at(10)});
  }
  const auto line = path_styled(run_html(run, timeline), "ink line");
  EXPECT_EQ(std::count(line.begin(), line.end(), 'M'), 3);
  EXPECT_THAT(line, ::testing::Not(::testing::HasSubstr(",4000")));
}

TEST(Timeline, NeverStacksARailOnItsParent) {
  const RunResult run{.seconds = 1, .board = {.rail_parents = {{"DDR", "SYS"}}, .module_rails = {"GPU", "SYS"}}};
  Timeline timeline(run);
  timeline.add(
      {.end_seconds = 1,
       .seconds = 1,
       .rail_watts = {{"GPU", second_at(20)}, {"SYS", second_at(8)}, {"DDR", second_at(3)}, {"USB", second_at(2)}}});
  const auto rails = rail_traces(timeline, run.board);
  std::map<std::string, double> stacked;
  for (const auto& trace : rails.stacked) stacked[trace.label] = trace.whole.mean;
  EXPECT_EQ(stacked, (std::map<std::string, double>{{"GPU", 20}, {"rest of SYS", 5}, {"DDR", 3}}));
  ASSERT_EQ(rails.outside.size(), 1);
  EXPECT_EQ(rails.outside[0].label, "USB");
}

TEST(Timeline, DrawsTheChartsThatTheChannelTableNames) {
  const RunResult run{.seconds = 1};
  Timeline timeline(run);
  timeline.add({.end_seconds = 1, .seconds = 1, .gpu_load_ratio = second_at(0.75), .cpu_load_ratio = second_at(0.25)});
  const auto charts = timeline_charts(run, timeline).source();
  EXPECT_THAT(charts, ::testing::ContainsRegex("id='load'.*GPU <small>75.0<.*CPU <small>25.0<"));
  for (const char* absent : {"id='fan'", "id='memory'", "EMC"})
    EXPECT_THAT(charts, ::testing::Not(::testing::HasSubstr(absent)));
}

TEST(Timeline, TheTimeThrottledHasTheLossToOverCurrent) {
  RunResult run{.kind = RunKind::kRecording, .seconds = 60, .phases = {PhaseResult{}}};
  run.phases[0].conditions.event_costs["oc3"].seconds = 0.5e-3;
  Timeline timeline(run);
  for (int t = 1; t <= 60; ++t) {
    const Level count{1, 300.0 * t, 300.0 * (t - 1), 300.0 * t};
    Sample sample{.end_seconds = 1.0 * t, .seconds = 1, .alarm_events = {{"oc3", count}}};
    sample.over_current_events = count;
    timeline.add(sample);
  }
  EXPECT_THAT(timeline_charts(run, timeline).source(),
              ::testing::ContainsRegex("lost to over-current, estimated <small>[^<]*15.0<"));
}

TEST(Report, ARunWithoutVerdictOrLoadClaimsNeither) {
  const RunResult run{.kind = RunKind::kImport, .seconds = 1, .phases = {PhaseResult{}}};
  Timeline timeline(run);
  timeline.add({.end_seconds = 1, .seconds = 1, .module_watts = second_at(5)});
  const auto page = run_html(run, timeline);
  EXPECT_THAT(page, ::testing::HasSubstr("id='power'"));
  for (const char* absent : {"id='verdict'", "id='throughput'", "id='voltage'", "SIMULATED"})
    EXPECT_THAT(page, ::testing::Not(::testing::HasSubstr(absent)));
}

}  // namespace
}  // namespace jetwatt::report
