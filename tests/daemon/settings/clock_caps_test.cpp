#include "daemon/settings/board_settings.hpp"

#include <gmock/gmock.h>

#include "tests/support/board_tree.hpp"
#include "tests/support/scratch.hpp"

namespace jetwatt::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kFirmware = "sys/kernel/debug/bpmp/debug";

class Caps : public ::testing::Test {
 protected:
  std::string read(const std::string& folder, const std::string& file) const {
    return read_setting(root_, folder + '/' + file).value_or("unreadable");
  }

  // Every file that is not a link.
  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> all;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root_ + "/sys")) {
      if (entry.is_regular_file()) all[entry.path()] = read("", entry.path().string().substr(root_.size()));
    }
    return all;
  }

  SearchPlan described(std::optional<double> budget_watts = std::nullopt) const {
    SearchPlan plan{.search{.goal{budget_watts}}};
    add_board_to_search(config_, plan);
    return plan;
  }

  // Gives each core a table, and the memory clock the files of that JetPack.
  static std::pair<std::string, std::string> complete(const Board& board, int jetpack) {
    for (const auto& cpu : board.cpu_clocks)
      board.put(cpu, "scaling_available_frequencies", "115200 729600 1190400 1420800 1728000 2601000 ");
    if (jetpack == 7) {
      const std::vector<std::int64_t> table{204000000, 665600000, 2133000000, 3199000000};
      return {board.devfreq("sys/devices/platform/bwmgr", "bwmgr", table, {table[3], table[3], table[3]}), "max_freq"};
    }
    board.put(std::string(kFirmware) + "/emc", "possible_rates", "204000 665600 2133000 3199000 (kHz)");
    if (jetpack == 5) {
      board.put("sys/kernel/nvpmodel_emc_cap", "emc_iso_cap", 0);
      return {"sys/kernel/nvpmodel_emc_cap", "emc_iso_cap"};
    }
    board.put("sys/kernel/nvpmodel_clk_cap", "emc", 3199000000);
    return {"sys/kernel/nvpmodel_clk_cap", "emc"};
  }

  void expect_set_and_put_back(const Board& board, int jetpack) {
    const auto [emc_folder, emc_file] = complete(board, jetpack);
    const Search search = described().search;
    EXPECT_THAT(search.steps.emc_hertz, ElementsAre(204e6, 665.6e6, 2133e6, 3199e6));
    EXPECT_EQ(search.original.emc_hertz, 3199e6);
    const auto before = files();
    const double gpu_hertz = search.steps.gpu_hertz.at(0);

    BoardSettings settings(config_);
    settings.enter(CapSetting{{729.6e6, gpu_hertz, 665.6e6}});
    for (const auto& cpu : board.cpu_clocks) {
      EXPECT_EQ(read(cpu, "scaling_max_freq"), "729600");
      EXPECT_EQ(read(cpu, "scaling_min_freq"), "729600");
    }
    EXPECT_EQ(std::stod(read(board.gpu_clock, "max_freq")), gpu_hertz);
    EXPECT_EQ(std::stod(read(board.gpu_clock, "min_freq")), gpu_hertz);
    EXPECT_EQ(read(emc_folder, emc_file), "665600000");
    if (jetpack == 7) {
      EXPECT_EQ(read(emc_folder, "min_freq"), "204000000");
    }
    settings.enter(CapSetting{search.original, true});
    EXPECT_EQ(files(), before);

    settings.enter(CapSetting{{729.6e6, gpu_hertz, 204e6}});
    EXPECT_TRUE(has_saved_mode(root_));
    EXPECT_THAT(settings.restore().value(), HasSubstr("back as they were"));
    EXPECT_EQ(files(), before);
    EXPECT_FALSE(has_saved_mode(root_));
  }

  Scratch scratch_;
  std::string root_ = std::filesystem::canonical(scratch_.path());
  config::Config config_{.root = root_};
};

TEST_F(Caps, AreSetAndPutBackOnJetPack5) {
  expect_set_and_put_back(xavier_nx(root_), 5);
}

TEST_F(Caps, AreSetAndPutBackOnJetPack6WithALockedMemoryClock) {
  const Board board = orin_nano_super(root_);
  board.put(std::string(kFirmware) + "/clk/emc", "mrq_rate_locked", 1);
  board.put(std::string(kFirmware) + "/clk/emc", "rate", 3199000000);
  board.put(std::string(kFirmware) + "/bwmgr", "bwmgr_halt", 1);
  expect_set_and_put_back(board, 6);
  EXPECT_TRUE(described().search.original_pinned);
}

TEST_F(Caps, AreSetAndPutBackOnJetPack7) {
  expect_set_and_put_back(thor(root_), 7);
}

TEST_F(Caps, StayWithinTheModeUnlessThereIsABudget) {
  complete(agx_orin(root_), 6);
  EXPECT_EQ(described().search.steps.gpu_hertz.back(), 612e6);
  EXPECT_EQ(described().notes.at(0).code, "within_mode");
  EXPECT_EQ(described(30).search.steps.gpu_hertz.back(), 1300.5e6);
  EXPECT_EQ(described(30).search.steps.cpu_hertz.front(), 729.6e6);
  EXPECT_FALSE(described(30).search.original_pinned);
}

TEST_F(Caps, ALongTableIsThinnedAndKeepsItsEndsAndTheCapInForce) {
  const Board board = thor(root_);
  complete(board, 7);
  std::string table;
  for (std::int64_t hertz = 315000000; hertz <= 1575000000; hertz += 9000000) table += std::to_string(hertz) + ' ';
  board.put(board.gpu_clock, "available_frequencies", table);
  const auto steps = described(100).search.steps.gpu_hertz;
  EXPECT_LE(steps.size(), kMostClockSteps);
  EXPECT_THAT(steps, ::testing::IsSupersetOf({315e6, 1386e6, 1575e6}));
}

TEST_F(Caps, AMemoryClockWithoutATableIsLeftOutAndTheOthersAreNeeded) {
  const Board board = orin_nano_super(root_);
  complete(board, 6);
  std::filesystem::remove_all(root_ + "/sys/kernel/debug");
  EXPECT_TRUE(described().search.steps.emc_hertz.empty());
  EXPECT_EQ(described().notes.at(0).code, "memory_clock_left_out");
  std::filesystem::remove(root_ + '/' + board.gpu_clock + "/available_frequencies");
  EXPECT_THAT([&] { described(); },
              ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("the GPU clock cannot be set")));
}

TEST_F(Caps, ACapThatHeatHasLoweredIsNotSaved) {
  const Board board = orin_nano_super(root_);
  complete(board, 6);
  board.put(board.coolers.at("devfreq-17000000.gpu"), "cur_state", 2);
  const auto before = files();
  EXPECT_THROW(described(), std::runtime_error);
  EXPECT_THROW(BoardSettings(config_).enter(CapSetting{{.gpu_hertz = 510e6}}), std::runtime_error);
  EXPECT_EQ(files(), before);
  EXPECT_FALSE(has_saved_mode(root_));
}

TEST_F(Caps, TheLimitsOfAModeThatWasSetSinceAreLeftAlone) {
  const Board board = orin_nano_super(root_);
  complete(board, 6);
  BoardSettings settings(config_);
  settings.enter(CapSetting{{.gpu_hertz = 510e6}});
  board.put("var/lib/nvpmodel", "status", "pmode:0000");
  board.put(board.gpu_clock, "max_freq", 612000000);
  EXPECT_THROW(settings.enter(CapSetting{{.gpu_hertz = 408e6}}), std::runtime_error);
  EXPECT_THAT(settings.restore().value(), HasSubstr("mode 0"));
  EXPECT_EQ(read(board.gpu_clock, "max_freq"), "612000000");
}

TEST_F(Caps, AFileThatCannotBePutBackKeepsTheSavedStateAndStopsNoOther) {
  const Board board = orin_nano_super(root_);
  complete(board, 6);
  BoardSettings settings(config_);
  settings.enter(CapSetting{{729.6e6, 510e6, 665.6e6}});
  std::filesystem::remove(root_ + '/' + board.cpu_clocks.at(0) + "/scaling_max_freq");
  EXPECT_THAT([&] { settings.restore(); }, ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("scaling_max_freq")));
  EXPECT_EQ(read(board.gpu_clock, "max_freq"), "1020000000");
  EXPECT_TRUE(has_saved_mode(root_));
}

}  // namespace
}  // namespace jetwatt::testing
