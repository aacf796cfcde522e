#include "workloads/gemm/tuner.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>

namespace jetwatt::workloads {
namespace {

// Candidates with set speeds. Those below `unrepeatable` never give the same product twice, and those below `wrong`
// disagree with the reference.
struct FakeGpu {
  std::vector<double> product_seconds;
  std::vector<double> parts;  // Of a product, of which a screened candidate makes one; all 1 if empty.
  // The candidates from this one on are not screened. Each is a variant of the screened one in the same place.
  std::size_t first_variant = SIZE_MAX;
  std::vector<std::size_t> groups;
  std::size_t always_screened = 0;
  std::size_t unrepeatable = 0;
  std::optional<std::size_t> unrepeatable_one;
  std::size_t wrong = 0;
  double slowing_per_second = 0;
  // The clock is 15 % lower for the 0.15 s after this moment of each second.
  std::optional<double> dip_seconds;
  // A power limit moves the clock toward the running candidate's own, with a time constant of 40 ms.
  std::vector<double> settled_clocks;
  // The clock wanders by this share, with a time constant of 0.12 s.
  double noise = 0;
  std::mt19937 random{1};
  double wander = 0;
  double clock = 1;
  std::uint64_t last_checksum = 0;
  double spent_seconds = 0;
  std::uint64_t serial = 0;

  double parts_of(std::size_t candidate) const { return candidate < parts.size() ? parts[candidate] : 1; }

  // Each check trails its product by one.
  RawBatch run(std::size_t candidate, int count) {
    const double work = product_seconds[candidate];
    RawBatch products{.operations = count / parts_of(candidate), .cycles = count * work, .checks_trail = true};
    const double kept = std::exp(-count * work / 0.12);
    wander = kept * wander + noise * std::sqrt(1 - kept * kept) * std::normal_distribution()(random);
    for (int i = 0; i < count; ++i) {
      const bool repeats = candidate >= unrepeatable && candidate != unrepeatable_one;
      products.checksums.push_back(std::exchange(last_checksum, repeats ? candidate : ++serial));
      if (!settled_clocks.empty()) clock = std::lerp(settled_clocks[candidate], clock, std::exp(-work / 0.03));
      const bool dipping = dip_seconds && std::fmod(spent_seconds + 1 - *dip_seconds, 1) < 0.15;
      const double seconds =
          work * (1 + slowing_per_second * (spent_seconds + work / 2)) / clock / (1 + wander) / (dipping ? 0.85 : 1);
      products.seconds += seconds;
      spent_seconds += seconds;
    }
    return products;
  }

  Tuning tuned(Tune tune = Tune::kQuick) {
    const auto right_checksum = [this](std::size_t candidate) {
      run(candidate, 1);
      return candidate >= wrong ? std::optional(last_checksum) : std::nullopt;
    };
    Tuner tuner({[this](std::size_t candidate, int count) { return run(candidate, count); }, right_checksum,
                 [](const std::string&) {}, [this] { return spent_seconds; }});
    tuner.allow(tuning_seconds(tune, product_seconds.front()));
    const std::size_t screened = std::min(first_variant, product_seconds.size());
    for (std::size_t i = 0; i < screened && (i < always_screened || tuner.may_screen()); ++i)
      tuner.screen(i, groups.empty() ? 0 : groups[i], parts_of(i));
    return tuner.choose([&](std::size_t candidate) {
      if (screened == product_seconds.size()) return std::vector{candidate};
      return parts.empty() ? std::vector{candidate, screened + candidate} : std::vector{screened + candidate};
    });
  }
};

// The rates and the operations in a cycle that an H100 gave in fp16 at 8192^3: whole products with the library's first
// and second choice and with a kernel that saves cycles, two sizes of block, and then each on alternating streams.
FakeGpu like_an_h100(unsigned seed) {
  const std::vector<double> rates{646, 659, 648, 657, 648, 632, 665, 647, 654, 655};
  const std::vector<double> shares{0.917, 0.942, 0.961, 0.935, 0.930, 0.932, 0.953, 0.962, 0.955, 0.952};
  FakeGpu gpu{.first_variant = 5, .groups = {0, 0, 1, 2, 3}, .noise = 0.014, .random = std::mt19937(seed)};
  for (std::size_t i = 0; i < rates.size(); ++i) {
    gpu.product_seconds.push_back(0.0016 / shares[i]);
    gpu.settled_clocks.push_back(rates[i] / shares[i] / 700);
  }
  return gpu;
}

TEST(Tuner, GivesAboutTheSameRateEachTimeOnANoisyGpu) {
  int close_to_the_best = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    FakeGpu gpu = like_an_h100(seed);
    const std::size_t fastest = gpu.tuned().fastest;
    close_to_the_best += fastest == 6 || fastest == 1 ? 1 : 0;
    EXPECT_LE(gpu.spent_seconds, 9.2);
  }
  EXPECT_GE(close_to_the_best, 196);
}

TEST(Tuner, EndsTheRaceOnceTheOrderIsSure) {
  FakeGpu gpu = like_an_h100(1);
  gpu.noise = 0;
  EXPECT_EQ(gpu.tuned().fastest, 6U);
  EXPECT_LT(gpu.spent_seconds, 6.5);
}

TEST(Tuner, GivesATieToTheEarlierCandidate) {
  std::set<std::size_t> winners;
  for (unsigned seed = 0; seed < 20; ++seed) {
    FakeGpu gpu{.product_seconds = {0.0019, 0.001702, 0.0017, 0.001701}, .groups = {0, 1, 2, 3}, .noise = 0.0005};
    gpu.random.seed(seed);
    winners.insert(gpu.tuned().fastest);
    EXPECT_LT(gpu.spent_seconds, 3);
  }
  EXPECT_EQ(winners, std::set<std::size_t>{1});
}

TEST(Tuner, KeepsTheDefaultWhereItWinsAtThePowerLimit) {
  FakeGpu gpu{.product_seconds = {0.0017 * 1.1, 0.0017, 0.0017}, .settled_clocks = {1.12, 1, 1}};
  const Tuning tuning = gpu.tuned();
  EXPECT_EQ(tuning.fastest, 0U);
  EXPECT_DOUBLE_EQ(tuning.tuned.best_ops_per_second, tuning.tuned.default_ops_per_second);
}

TEST(Tuner, RacesWholeProductsAgainstTheDefaultAfterScreeningOneBlock) {
  // Alone, a block promises a gain of 10 %. All sixteen lose 3 %.
  for (const double seconds : {0.5, 1.5, 2.5}) {
    FakeGpu gpu{.product_seconds = {seconds, 0.9 * seconds / 16, seconds, 1.03 * seconds},
                .parts = {1, 16},
                .first_variant = 2};
    const Tuning tuning = gpu.tuned();
    EXPECT_EQ(tuning.fastest, 2U) << seconds;
    EXPECT_DOUBLE_EQ(tuning.tuned.best_ops_per_second, tuning.tuned.default_ops_per_second);
    EXPECT_LE(gpu.spent_seconds, 9);
  }
}

TEST(Tuner, KeepsACandidateOfWhichOneVariantDoesNotRepeat) {
  FakeGpu gpu{.product_seconds = {0.002, 0.001}, .first_variant = 1, .unrepeatable_one = 1};
  const Tuning tuning = gpu.tuned();
  EXPECT_EQ(tuning.fastest, 0U);
  EXPECT_NEAR(tuning.tuned.default_ops_per_second, 500, 1e-6);
  EXPECT_EQ(tuning.rejected, 1);
}

TEST(Tuner, IsNotMisledByAFallingClock) {
  FakeGpu gpu{.product_seconds = {0.00200, 0.00201, 0.004, 0.00196}, .slowing_per_second = 0.05};
  const Tuning tuning = gpu.tuned();
  EXPECT_EQ(tuning.fastest, 3U);
  EXPECT_NEAR(tuning.tuned.best_ops_per_second / tuning.tuned.default_ops_per_second, 200 / 196.0, 0.005);
  EXPECT_EQ(tuning.tuned.candidates, 4);
}

TEST(Tuner, IsNotMisledByAClockThatDips) {
  int right = 0;
  for (int step = 0; step < 20; ++step) {
    FakeGpu gpu{.product_seconds = std::vector(100, 0.00171), .dip_seconds = 0.05 * step};
    gpu.product_seconds[0] = 0.0017;
    gpu.product_seconds[50] = 0.0017 / 1.02;
    const Tuning tuning = gpu.tuned();
    const double gain = tuning.tuned.best_ops_per_second / tuning.tuned.default_ops_per_second;
    EXPECT_EQ(tuning.fastest, 50U) << step;
    if (std::abs(gain - 1.02) <= 0.005) ++right;
  }
  // The dips can still meet half of one candidate's turns, and then the gain reads high.
  EXPECT_GE(right, 18);
}

TEST(Tuner, PassesOverAKernelThatSavesCyclesButLosesMoreClock) {
  FakeGpu gpu{.product_seconds = {0.0017, 0.0017 / 1.06, 0.0017 / 1.05, 0.0017 / 1.04},
              .groups = {0, 1, 2, 3},
              .settled_clocks = {1, 0.98 / 1.06, 1.02 / 1.05, 0.99 / 1.04}};
  const Tuning tuning = gpu.tuned();
  EXPECT_EQ(tuning.fastest, 2U);
  EXPECT_NEAR(tuning.tuned.best_ops_per_second / tuning.tuned.default_ops_per_second, 1.02, 0.01);
}

TEST(Tuner, ComparesTheBestOfEachGroup) {
  // The last needs more cycles than four of another group, but so much less power that it is the fastest.
  FakeGpu gpu{.product_seconds = {0.00170, 0.00169, 0.00169, 0.00169, 0.00173},
              .groups = {0, 0, 0, 0, 1},
              .settled_clocks = {1, 1, 1, 1, 1.05}};
  EXPECT_EQ(gpu.tuned().fastest, 4U);
}

TEST(Tuner, TakesTheEarliestOfAGroupThatScreeningCannotTellApart) {
  FakeGpu gpu{.product_seconds = {0.0019, 0.001700, 0.001695, 0.001694}, .settled_clocks = {1, 1.04, 1, 1}};
  EXPECT_EQ(gpu.tuned().fastest, 1U);
}

TEST(Tuner, TimesASlowDefaultAtTheWinnersClock) {
  const Tuning tuning = FakeGpu{.product_seconds = {0.010, 0.001, 0.0011}, .slowing_per_second = 0.05}.tuned();
  EXPECT_EQ(tuning.fastest, 1U);
  EXPECT_NEAR(tuning.tuned.best_ops_per_second / tuning.tuned.default_ops_per_second, 10, 0.1);
}

TEST(Tuner, TakesOnlyRightAndRepeatableCandidates) {
  const Tuning tuning = FakeGpu{.product_seconds = {0.001, 0.001, 0.003, 0.002}, .unrepeatable = 1, .wrong = 2}.tuned();
  EXPECT_EQ(tuning.fastest, 3U);
  EXPECT_EQ(tuning.rejected, 2);
  EXPECT_THROW((FakeGpu{.product_seconds = {0.001, 0.002}, .unrepeatable = 2}.tuned()), LoadError);
  EXPECT_THROW((FakeGpu{.product_seconds = {0.001, 0.002}, .wrong = 2}.tuned()), LoadError);
}

TEST(Tuner, ScreensManyBlocksAfterALongWholeProduct) {
  for (const double whole_seconds : {0.5, 1.0, 2.0, 2.8}) {
    FakeGpu gpu{.product_seconds = std::vector(300, whole_seconds / 64), .parts = std::vector(300, 64.0)};
    gpu.first_variant = 300;
    gpu.product_seconds.resize(600, whole_seconds);
    gpu.product_seconds[0] = whole_seconds;
    gpu.parts[0] = 1;
    gpu.always_screened = 2;
    gpu.product_seconds[9] /= 1.1;
    gpu.product_seconds[309] /= 1.1;
    EXPECT_EQ(gpu.tuned().fastest, 309U) << whole_seconds;
    EXPECT_LE(gpu.spent_seconds, 10) << whole_seconds;
  }
}

TEST(Tuner, KeepsToItsTimeOnAnyGpu) {
  for (const double seconds : {1e-5, 0.002, 0.12, 0.2, 1.4, 2.5, 4.0, 20.0}) {
    for (const auto& [tune, limit] : {std::pair{Tune::kQuick, 10.0}, {Tune::kFull, 62.0}}) {
      FakeGpu gpu{.product_seconds = std::vector(300, seconds)};
      gpu.tuned(tune);
      EXPECT_LE(gpu.spent_seconds, std::max(limit, 2 * seconds)) << seconds;
    }
  }
}

}  // namespace
}  // namespace jetwatt::workloads
