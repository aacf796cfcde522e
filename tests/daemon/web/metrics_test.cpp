#include <gmock/gmock.h>

#include <cmath>

#include "daemon/web/metrics/scrape.hpp"

namespace jetwatt::testing {
namespace {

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
