#include "daemon/sampling/recording.hpp"

#include <gtest/gtest.h>

#include <set>

#include "daemon/store/sample_codec.hpp"
#include "tests/daemon/scripted_host.hpp"

namespace jetwatt::testing {
namespace {

Instant second(double seconds) {
  return Instant(Seconds(seconds));
}

TEST(Recording, SubscribersCutAtTheirOwnRatesAndSeeOnlyTheirOwnTime) {
  Recording recording;
  Recording::Subscription slow(recording, second(0));
  recording.observe(second(0), steady_board(40));
  recording.observe(second(1), steady_board(10));
  Recording::Subscription fast(recording, second(1.5), 12);
  recording.observe(second(2), steady_board(20));
  const Sample first = fast.cut(second(2.5));
  const Sample next = fast.cut(second(3));
  const Sample whole = slow.cut(second(3));
  EXPECT_DOUBLE_EQ(first.module_watts.mean, 15);
  EXPECT_EQ(first.module_watts.max, 20);
  EXPECT_EQ(first.budget_watts.mean, 12);
  EXPECT_EQ(next.module_watts.min, 20);
  EXPECT_DOUBLE_EQ(whole.module_watts.mean * whole.module_watts.seconds, 70);
  EXPECT_EQ(whole.rail_watts.at("VDD_IN").max, 40);
  EXPECT_EQ(whole.budget_watts.mean, 25);
}

TEST(Recording, EveryChannelHasItsOwnMemberAndSurvivesTheHistory) {
  Sample sample{.end_seconds = 1, .seconds = 1};
  std::set<std::string_view> names;
  for (const Channel& channel : kChannels) {
    EXPECT_TRUE(names.insert(channel.name).second) << channel.name;
    const double value = channel.resolution * static_cast<double>(names.size());
    channel.in(sample, "label") = {1, value, value, value};
  }
  SampleCodec writer({});
  const Bytes row = writer.encode(sample);
  Sample read = SampleCodec(writer.channels()).decode({reinterpret_cast<const char*>(row.data()), row.size()});
  double steps = 0;
  for (const Channel& channel : kChannels) {
    EXPECT_DOUBLE_EQ(channel.in(read, "label").mean, channel.resolution * ++steps) << channel.name;
  }
}

}  // namespace
}  // namespace jetwatt::testing
