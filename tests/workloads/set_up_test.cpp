#include <gtest/gtest.h>

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/support/scratch.hpp"
#include "workloads/engine.hpp"
#include "workloads/gemm/measures.hpp"
#include "workloads/gemm/problem.hpp"
#include "workloads/gemm/sizing.hpp"
#include "workloads/gemm/tuning_cache.hpp"
#include "workloads/host.hpp"

namespace jetwatt::workloads {
namespace {

TEST(TuningCache, IsKeyedByModeAndSurvivesDamage) {
  Start start{.cache_dir = ::testing::TempDir() + "jetwatt-cache-" + std::to_string(getpid()), .power_mode = "15W"};
  const TuningCache cache(start, {}, "algorithm");
  EXPECT_FALSE(cache.read());
  cache.write({.layout = "NT", .algorithm = "id 7", .block = {512, 256}});
  EXPECT_EQ(cache.read().value().block, (Block{512, 256}));
  EXPECT_EQ(cache.read().value().algorithm, "id 7");
  EXPECT_TRUE(cache.read().value().tuned.cached);
  EXPECT_FALSE(TuningCache(start, {.library = "newer"}, "algorithm").read());
  start.power_mode = "25W";
  EXPECT_FALSE(TuningCache(start, {}, "algorithm").read());

  for (const auto& file : std::filesystem::directory_iterator(start.cache_dir)) std::ofstream(file.path()) << "{\"key";
  EXPECT_FALSE(cache.read());
  std::filesystem::remove_all(start.cache_dir);

  start.cache_dir = "/dev/null/cache";
  const TuningCache unwritable(start, {}, "algorithm");
  unwritable.write({});
  EXPECT_FALSE(unwritable.read());
}

TEST(TuningCache, ReadsNoLinkAndNoFifo) {
  namespace fs = std::filesystem;
  const jetwatt::testing::Scratch scratch;
  const TuningCache cache({.cache_dir = scratch.path() / "tuning"}, {}, "algorithm");
  cache.write({});
  ASSERT_TRUE(cache.read());
  const fs::path file = *fs::directory_iterator(scratch.path() / "tuning");
  fs::create_hard_link(file, scratch.path() / "other");
  EXPECT_TRUE(cache.read());
  fs::permissions(file.parent_path(), fs::perms::all);  // Now anyone could have made that link.
  EXPECT_FALSE(cache.read());
  fs::remove(file);
  fs::create_symlink(scratch.path() / "other", file);
  EXPECT_FALSE(cache.read());
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_FALSE(cache.read());
}

TEST(Sizing, ReducesOnlyWhatMayBeReduced) {
  const Footprint footprint = [](const Load& load) { return operands_of(load).bytes(); };
  constexpr std::uint64_t kBytesAt4096 = std::uint64_t{3} * 2 * 4096 * 4096;
  std::vector<std::string> notes;
  EXPECT_EQ(fitted_shape({}, footprint, kBytesAt4096, notes), Load{}.shape);
  EXPECT_EQ(fitted_shape({.sizing = Sizing::kPreset}, footprint, 4 * kBytesAt4096, notes), Load{}.shape);
  EXPECT_TRUE(notes.empty());
  EXPECT_EQ(fitted_shape({.sizing = Sizing::kPreset}, footprint, kBytesAt4096, notes), (Shape{4096, 4096, 4096}));
  EXPECT_EQ(notes, std::vector<std::string>{"reduced from 8192x8192x8192 to fit in 96 MiB"});
  EXPECT_EQ(largest_cube({}, footprint, 2U << 20U), (Shape{512, 512, 512}));
  EXPECT_EQ(shapes_to_search({}, footprint, kBytesAt4096 / 16, 8), (std::vector<Shape>{{1024, 1024, 1024}}));
  // 11 by 12 tiles for the 132 SMs of an H100.
  EXPECT_EQ(shapes_to_search({}, footprint, 100 * kBytesAt4096, 132).back(), (Shape{2816, 1536, 131072}));
}

TEST(Sizing, AFailedAllocationReducesOnlyAShapeThatWasNotAskedFor) {
  std::vector<std::string> notes;
  const auto settle = [&](Sizing sizing, std::int64_t longest_side, FailureKind kind = FailureKind::kNoMemory) {
    Load load{.sizing = sizing};
    allocate_reducing_shape(load, notes, [&] {
      if (load.shape.m > longest_side) throw LoadError(kind, "cudaMalloc failed");
    });
    return load.shape;
  };
  EXPECT_EQ(settle(Sizing::kPreset, 8192), Load{}.shape);
  EXPECT_THROW(settle(Sizing::kExact, 5000), LoadError);
  EXPECT_THROW(settle(Sizing::kPreset, 0), LoadError);
  EXPECT_THROW(settle(Sizing::kPreset, 5000, FailureKind::kFault), LoadError);
  EXPECT_EQ(settle(Sizing::kPreset, 5000), (Shape{4608, 4608, 4608}));
  EXPECT_EQ(notes, std::vector<std::string>{"reduced from 8192x8192x8192, for which the driver gave no memory"});
}

TEST(Host, NamesNvidiaUvmOnlyWhereCudaNeedsIt) {
  const testing::Scratch devices;
  EXPECT_FALSE(missing_uvm(devices.path()));
  devices.write("nvidiactl", "");
  EXPECT_NE(missing_uvm(devices.path()).value_or("").find("modprobe nvidia-uvm"), std::string::npos);
  for (const char* file : {"nvidia-uvm", "nvgpu"}) {
    const auto path = devices.write(file, "");
    EXPECT_FALSE(missing_uvm(devices.path())) << file;
    std::filesystem::remove(path);
  }
}

TEST(Sizing, PadsOnlyByteWideInputs) {
  constexpr Shape kOdd{1001, 515, 259};
  std::vector<std::string> notes;
  EXPECT_EQ(padded_shape({.shape = kOdd}, notes), kOdd);
  EXPECT_EQ(padded_shape({.precision = Precision::kFp8, .shape = {16, 1, 32}}, notes), (Shape{16, 1, 32}));
  EXPECT_TRUE(notes.empty());
  EXPECT_EQ(padded_shape({.precision = Precision::kInt8, .shape = kOdd}, notes), (Shape{1004, 515, 260}));
  EXPECT_EQ(notes,
            std::vector<std::string>{"padded 1001x515x259 to 1004x515x260: int8 needs M and K to be multiples of 4"});
  EXPECT_EQ(padded_shape({.precision = Precision::kFp8, .shape = kOdd}, notes), (Shape{1008, 515, 272}));
}

TEST(Precisions, NeedTheirArchitecture) {
  EXPECT_THROW(require_precision(Precision::kFp8, {.architecture = 87}), LoadError);
  EXPECT_THROW(require_precision(Precision::kBf16, {.architecture = 72}), LoadError);
  EXPECT_THROW(require_precision(Precision::kTf32, {.architecture = 72}), LoadError);
  EXPECT_NO_THROW(require_precision(Precision::kInt8, {.architecture = 72}));
  EXPECT_NO_THROW(require_precision(Precision::kFp8, {.architecture = 110}));
}

TEST(Timing, LeavesOutTheWarmUp) {
  double serial = 0;
  const TimeEach count_up = [&](int products) {
    std::vector<double> seconds(products);
    for (double& each : seconds) each = ++serial;
    return seconds;
  };
  const Timing timing = time_products(
                            {.warmup = 3, .iterations = 20}, 0.2, [](const Preparing&) {}, count_up)
                            .value();
  EXPECT_EQ(timing.iterations, 20);
  EXPECT_EQ(timing.min_seconds, 4);
  EXPECT_EQ(timing.median_seconds, 13.5);
  EXPECT_EQ(timing.mean_seconds, 13.5);
  EXPECT_NEAR(timing.deviation_seconds, 5.916, 0.001);
  EXPECT_EQ(timing.p95_seconds, 22);
}

TEST(Memory, IsMemAvailableLessAReserve) {
  const auto spare = [](const char* text) {
    std::istringstream meminfo(text);
    return spare_bytes(meminfo);
  };
  EXPECT_EQ(spare("MemFree:  1000 kB\nMemAvailable:    1572864 kB\n"), 1U << 30U);
  EXPECT_EQ(spare("MemAvailable: 1000 kB\n"), 0U);
  EXPECT_EQ(spare("MemFree: 1000 kB\n"), std::nullopt);
}

TEST(SharedLibrary, TakesTheFirstThatLoadsAndRefusesWhatIsMissing) {
  EXPECT_THROW(SharedLibrary({"libjetwatt-absent.so"}, "Install it"), LoadError);
  const SharedLibrary library({"libjetwatt-absent.so", "libm.so.6"}, "Install it");
  EXPECT_EQ(library.find<double(double)>("sqrt")(9), 3);
  EXPECT_THROW(library.find<void()>("absent"), LoadError);
}

TEST(VisibleGpus, MapNvmlNumbersToCudaNumbers) {
  const auto uuid = [] { return std::string("GPU-8932f937-d72c"); };
  EXPECT_EQ(visible_ordinal("0,1", 1, uuid), 1);
  EXPECT_EQ(visible_ordinal("3, 1", 3, uuid), 0);
  EXPECT_EQ(visible_ordinal("GPU-11,GPU-8932", 5, uuid), 1);
  for (const char* hiding : {"", "1", "-1,0", "none,0", "GPU-11"}) {
    EXPECT_THROW(visible_ordinal(hiding, 0, uuid), LoadError) << hiding;
  }
}

}  // namespace
}  // namespace jetwatt::workloads
