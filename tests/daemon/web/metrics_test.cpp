#include <gmock/gmock.h>

#include "daemon/web/metrics/scrape.hpp"
#include "text/decode.hpp"
#include "text/strings.hpp"

namespace jetwatt::testing {
namespace {

TEST(MetricsManual, HasExactlyTheCataloguesRows) {
  std::vector<std::string> expected;
  for (const auto& metric : metrics::all_metrics()) {
    std::vector<std::string> labels;
    for (const auto label : text::words(metric.labels)) labels.push_back("`" + std::string(label) + "`");
    expected.push_back("| `jetwatt_" + std::string(metric.name) + "` | " + text::join(labels, ", ") + " | " +
                       std::string(metric.help) + " |");
  }
  const auto manual = text::read_text_file(JETWATT_SOURCE_DIR "/docs/metrics.md", 1U << 20U);
  std::vector<std::string> rows;
  for (const auto line : text::split(manual, '\n')) {
    if (line.starts_with("| `jetwatt_")) rows.emplace_back(line);
  }
  EXPECT_THAT(rows, ::testing::UnorderedElementsAreArray(expected));
}

TEST(MetricsScrape, KeepsLabelsAsTextAndSeriesUnique) {
  metrics::Scrape scrape;
  scrape.add("rail_voltage_volts", 1.5, {"a\"} 9\n\xFF\\"});
  scrape.add("rail_voltage_volts", 2.5, {"a\"} 9\n\xFE\\"});
  scrape.add("module_power_peak_watts", std::nullopt);
  scrape.add("power_budget_ratio", std::nan(""));
  const auto text = std::move(scrape).text();
  EXPECT_THAT(text, ::testing::EndsWith("gauge\njetwatt_rail_voltage_volts{rail=\"a\\\"} 9??\\\\\"} 1.5\n"));
}

}  // namespace
}  // namespace jetwatt::testing
