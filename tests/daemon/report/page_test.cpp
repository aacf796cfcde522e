#include "daemon/report/terminal/page.hpp"

#include <gtest/gtest.h>

namespace jetwatt::report {
namespace {

TEST(Page, AFigureStaysOnTheLineOfItsUnit) {
  for (const std::string unit : {"W", "MiB),", "TFLOP/s.", "frame/s", "GFLOP/J"}) {
    Page page({.columns = 16});
    page.paragraph({"it reached 10.00 " + unit});
    EXPECT_EQ(page.text(), "it reached\n10.00 " + unit + "\n");
  }
}

}  // namespace
}  // namespace jetwatt::report
