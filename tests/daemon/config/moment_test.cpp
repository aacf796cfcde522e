#include "daemon/config/quantity.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <ctime>

#include "tests/daemon/refusal.hpp"

namespace jetwatt::testing {
namespace {

TEST(Moments, AreReadAsPeopleTypeThemInLocalTime) {
  constexpr double kNow = 1798200000;  // 2026-12-25 12:00 UTC, which is 13:00 in this zone.
  setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  tzset();
  for (const auto& [typed, hours_ago] :
       std::vector<std::pair<const char*, double>>{{"90m", 1.5},
                                                   {"2d", 48},
                                                   {" 1h30m ago ", 1.5},
                                                   {"-2h", 2},
                                                   {"now", 0},
                                                   {"03:00", 10},
                                                   {"3:00:00", 10},
                                                   {"14:00", 23},
                                                   {"2026-12-25", 13},
                                                   {"2026-12-25 03:00", 10},
                                                   {"2026-12-25t03:00:00z", 9},
                                                   {"2026-12-25T03:00:00.000-05:00", 4},
                                                   {"2026-12-25 03:00:00 UTC", 9},
                                                   {"2026-12-25T03:00+0530", 14.5},
                                                   {"2026-07-01 14:00", 177 * 24},
                                                   {"@1798196400", 1}}) {
    EXPECT_EQ(config::parse_moment(typed, kNow), kNow - hours_ago * 3600) << typed;
  }
  for (const char* typed :
       {"", "90", "yesterday", "25:00", "2026-02-30", "25-12-26", "12/25", "@", "@1e99", "03:00 x"}) {
    expect_refusal([&] { config::parse_moment(typed, kNow); }, {"is not a time"});
  }
  unsetenv("TZ");
  tzset();
}

}  // namespace
}  // namespace jetwatt::testing
