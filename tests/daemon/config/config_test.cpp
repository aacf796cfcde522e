#include "daemon/config/config.hpp"

#include <gmock/gmock.h>

#include "daemon/config/plan_file.hpp"
#include "tests/daemon/refusal.hpp"

namespace jetwatt::testing {
namespace {

using config::Yaml;

config::Config config_of(const std::string& text) {
  return config::read_config(Yaml::parse(text, "a.yaml"));
}

TEST(Quantities, AreReadAsPeopleTypeThem) {
  for (const char* typed : {"5400", "90m", "1h30m", "1.5 h", " 1H 30MIN "})
    EXPECT_EQ(config::parse_seconds(typed), 5400);
  for (const char* typed : {"15W", "15 W", "15000mW", "15"}) EXPECT_EQ(config::parse_watts(typed), 15);
  EXPECT_EQ(config::parse_celsius("-10 °C"), -10);
  EXPECT_EQ(config::parse_size("1 X 2 × 3").shape, (workloads::Shape{1, 2, 3}));
  EXPECT_EQ(config::parse_size("Large").shape.k, 16384);
  EXPECT_EQ(config::parse_size("Large").sizing, workloads::Sizing::kPreset);
  EXPECT_EQ(config::parse_size("16384").sizing, workloads::Sizing::kExact);
  EXPECT_EQ(config::parse_endpoint("[::1]:80").text(), "[::1]:80");
}

TEST(Quantities, AreRefusedWhenAmbiguous) {
  for (const char* typed : {"", "1h30", "-5s", "nan", "1e99", "5 W", "1,5m"}) {
    EXPECT_THROW(config::parse_seconds(typed), InputError) << typed;
  }
  for (const char* typed : {"0", "1x2", "2x", "big"}) EXPECT_THROW(config::parse_size(typed), InputError) << typed;
}

TEST(ConfigFile, TheShippedOneHoldsTheDefaults) {
  const auto shipped = config::read_config(Yaml::load(JETWATT_SOURCE_DIR "/config/jetwatt.yaml"));
  const config::Config defaults;
  EXPECT_EQ(shipped.listen, defaults.listen);
  EXPECT_EQ(shipped.nvml, defaults.nvml);
  EXPECT_EQ(shipped.power_interval_seconds, defaults.power_interval_seconds);
  EXPECT_EQ(shipped.run.guard.margin_celsius, defaults.run.guard.margin_celsius);
  EXPECT_EQ(shipped.run.guard.stall_seconds, defaults.run.guard.stall_seconds);
}

TEST(ConfigFile, ErrorsNameFileLineAndCause) {
  expect_refusal([] { config_of("guard:\n  margn: 3C\n"); }, {"a.yaml:2", "margn", "\"margin\""});
  expect_refusal([] { config_of("\nbudget: lots\n"); }, {"a.yaml:2", "budget", "15W"});
  expect_refusal([] { config_of("budget: 1W\nBudget: 2W\n"); }, {"a.yaml:2", "twice"});
  expect_refusal([] { config_of("guard:\n\tmargin: 3\n"); }, {"a.yaml:2", "tab"});
}

TEST(ConfigFile, DeepNestingAndAliasBombsAreRefused) {
  expect_refusal([] { config_of(std::string(100, '[') + std::string(100, ']')); }, {"16 levels"});
  std::string bomb = "a0: &a0 x\n";
  for (int level = 1; level < 12; ++level) {
    bomb += "a" + std::to_string(level) + ": &a" + std::to_string(level) + " [x";
    for (int copy = 0; copy < 9; ++copy) bomb += ", *a" + std::to_string(level - 1);
    bomb += "]\n";
  }
  expect_refusal([&] { config_of(bomb); }, {"100000 values"});
}

}  // namespace
}  // namespace jetwatt::testing
