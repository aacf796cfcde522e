#include "daemon/store/state_folder.hpp"

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"

namespace jetwatt::testing {
namespace {

TEST(StateFolder, ALinkInPlaceOfADraftIsNotWrittenThrough) {
  const Scratch scratch;
  const StateFolder folder(scratch.path());
  std::filesystem::create_symlink(scratch.write("target", "kept"), folder.path_of("costs.new"));
  folder.replace("costs", "new");
  EXPECT_EQ(folder.read("costs"), "new");
  EXPECT_EQ(folder.read("target"), "kept");
  std::filesystem::create_symlink(folder.path_of("absent"), folder.path_of("mark"));
  EXPECT_THROW(folder.append("mark", ""), FolderError);
  EXPECT_FALSE(folder.has("absent"));
}

TEST(StateFolder, AHungDiskHoldsABoundedQueueAndNoOtherFolder) {
  const Scratch scratch;
  const WorkQueue& queue = StateFolder(scratch.path()).queue();
  std::promise<void> recovery;
  std::promise<void> hung;
  queue.add([&] {
    hung.set_value();
    recovery.get_future().wait();
  });
  hung.get_future().wait();
  EXPECT_EQ(queue.ask(Seconds::zero(), [] { return 1; }), std::nullopt);
  int added = 0;
  int done = 0;
  while (queue.add([&] { ++done; })) ++added;
  EXPECT_EQ(added, 63);
  EXPECT_EQ(StateFolder(scratch.path() / "other").queue().ask(Seconds(60), [] { return 1; }), 1);
  recovery.set_value();
  ASSERT_TRUE(queue.wait(Seconds(60)));
  EXPECT_EQ(done, added);
}

}  // namespace
}  // namespace jetwatt::testing
