#include "daemon/report/html/html.hpp"

#include <gmock/gmock.h>

namespace jetwatt::report {
namespace {

TEST(Html, BackticksInASentenceBecomeCode) {
  EXPECT_EQ(element("li", "run `a <b>` (`c`)").source(), "<li>run <code>a &#60;b&#62;</code> (<code>c</code>)</li>");
  EXPECT_EQ(element("p", element("b", "`a` lists more")).source(), "<p><b><code>a</code> lists more</b></p>");
}

TEST(Html, NamesAndCommandsKeepTheirBackticks) {
  for (const std::string name : {"`a`", "a`b`c", "a ` b", "a `` b"})
    EXPECT_EQ(element("td", name).source(), "<td>" + name + "</td>");
  EXPECT_EQ(element("h1", "a `b`").source(), "<h1>a `b`</h1>");
  EXPECT_EQ(element("p", "a `b" + element("b", "c` d")).source(), "<p>a `b<b>c` d</b></p>");
  HtmlPrinter printer("");
  printer.paragraph("  Command: ", "echo `date` >x");
  EXPECT_EQ(printer.html().source(), "<p>  Command: <code>echo &#96;date&#96; &#62;x</code></p>");
}

TEST(Html, OnlyTheCellsOfAWideTableCarryTheirTitles) {
  const std::vector<Html> titles{"Name", element("b", "'><i>"), "Power", "Energy"};
  EXPECT_THAT(table("lrrr", titles, {{"a", "1", "2", "3"}}).source(),
              ::testing::Not(::testing::HasSubstr("data-title")));
  EXPECT_THAT(table("lrrr", titles, {{"a name that is long", "10.0 TFLOP/s", "10.0 TFLOP/s", "3"}}).source(),
              ::testing::HasSubstr("<td class='number' data-title='&#39;&#62;&#60;i&#62;'>10.0"));
}

}  // namespace
}  // namespace jetwatt::report
