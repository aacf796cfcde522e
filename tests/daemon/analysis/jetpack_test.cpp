#include "daemon/analysis/measure/board_summary.hpp"

#include <gtest/gtest.h>

namespace jetwatt {
namespace {

TEST(JetPack, OnlyAKnownReleaseHasAVersion) {
  EXPECT_EQ(jetpack_version("36.4.3"), "6.2");
  EXPECT_FALSE(jetpack_version("36.4.30"));
}

}  // namespace
}  // namespace jetwatt
