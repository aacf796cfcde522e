// Drives the real worker on GPU 0. JETWATT_WORKER, or the folder JETWATT_BIN, names another than this build's.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/workloads/worker_process.hpp"
#include "workloads/engine.hpp"
#include "workloads/gemm/problem.hpp"

namespace jetwatt::workloads {
namespace {

using testing::WorkerProcess;

std::string worker_path() {
  const char* path = std::getenv("JETWATT_WORKER");
  return path != nullptr && *path != '\0' ? path : WorkerProcess::built();
}

class Gpu : public ::testing::Test {
 protected:
  void SetUp() override {
    static const Report probe = WorkerProcess({worker_path()}).start({.shape = {8, 8, 8}, .tune = Tune::kOff});
    const auto* failure = std::get_if<Failure>(&probe);
    if (failure != nullptr && failure->kind == FailureKind::kNoDevice) GTEST_SKIP() << failure->message;
  }

  static Ready ready_for(const Load& load, const std::string& cache_dir = "") {
    const Report report = WorkerProcess({worker_path()}).start(load, cache_dir);
    if (!std::holds_alternative<Ready>(report)) throw std::runtime_error(encode(report));
    return std::get<Ready>(report);
  }

  static void expect_verified(const Load& load) {
    const std::string what =
        fmt::format("{} {}x{}x{} {}", name(load.precision), load.shape.m, load.shape.n, load.shape.k, name(load.data));
    SCOPED_TRACE(what);
    WorkerProcess worker({worker_path()});
    const Report report = worker.start(load);
    const auto* ready = std::get_if<Ready>(&report);
    ASSERT_NE(ready, nullptr) << encode(report);
    const std::int64_t step = load.precision == Precision::kFp8 ? 16 : load.precision == Precision::kInt8 ? 4 : 1;
    const auto padded = [step](std::int64_t extent) { return extent + (step - extent % step) % step; };
    EXPECT_EQ(ready->shape, (Shape{padded(load.shape.m), load.shape.n, padded(load.shape.k)}));
    if (load.block) {
      EXPECT_EQ(ready->block, load.block);
    }
    EXPECT_GT(ready->hardware.sms, 0);
    EXPECT_FALSE(ready->hardware.simulated);

    const Progress first = worker.progress();
    Progress last = first;
    for (int i = 0; i < 4; ++i) last = worker.progress();
    EXPECT_GT(last.verified, first.verified);
    EXPECT_EQ(last.wrong, 0U);
    EXPECT_GT(last.busy_seconds, first.busy_seconds);
    EXPECT_GT(last.cycles / last.cycle_seconds, 1e8);
    EXPECT_LT(last.cycles / last.cycle_seconds, 1.15 * ready->hardware.max_hertz.value());
    worker.close_input();
    EXPECT_EQ(worker.wait(), 0);

    const double operations = static_cast<double>(last.verified - first.verified) * load.shape.operations();
    fmt::print("{}: burst of {:.4g} TFLOP/s with {}\n", what,
               operations / (last.stamp_seconds - first.stamp_seconds) / 1e12, ready->algorithm);
  }
};

class GpuPrecision : public Gpu, public ::testing::WithParamInterface<Precision> {
 protected:
  void SetUp() override {
    Gpu::SetUp();
    if (IsSkipped()) return;
    static const Hardware hardware = ready_for({.shape = {8, 8, 8}, .tune = Tune::kOff}).hardware;
    try {
      require_precision(GetParam(), hardware);
    } catch (const LoadError& error) {
      GTEST_SKIP() << error.what();
    }
  }
};

TEST_P(GpuPrecision, VerifiesASmallSize) {
  expect_verified({.precision = GetParam(), .shape = {1, 1, 1}});
}

TEST_P(GpuPrecision, VerifiesAnOddSize) {
  expect_verified({.precision = GetParam(), .shape = {1001, 515, 259}, .data = Data::kUniform});
}

TEST_P(GpuPrecision, VerifiesBlocksAtAnOddSize) {
  expect_verified({.precision = GetParam(), .shape = {1001, 515, 259}, .block = Block{256, 256}});
}

TEST_P(GpuPrecision, VerifiesPartialTiles) {
  expect_verified({.precision = GetParam(), .shape = {1008, 516, 272}});
}

TEST_P(GpuPrecision, VerifiesTheLongestSum) {
  expect_verified({.precision = GetParam(), .shape = {48, 20, kLargestDimension}});
}

TEST_P(GpuPrecision, VerifiesTheDefaultSize) {
  expect_verified({.precision = GetParam(), .tune = Tune::kOff});
}

INSTANTIATE_TEST_SUITE_P(Each, GpuPrecision, ::testing::ValuesIn(all_of<Precision>()), [](const auto& test) {
  std::string label = name(test.param);
  std::replace(label.begin(), label.end(), '-', '_');
  return label;
});

TEST_F(Gpu, CatchesOneFlippedBit) {
  for (const char* variable : {"JETWATT_TEST_FLIP_BIT=200", "JETWATT_TEST_FLIP_BIT=201"}) {
    WorkerProcess worker({"env", variable, worker_path()});
    const auto ready = std::get<Ready>(worker.start({.shape = {1001, 515, 259}, .tune = Tune::kOff}));
    EXPECT_NE(ready.notes.at(0).find("JETWATT_TEST_FLIP_BIT"), std::string::npos);
    Progress progress;
    while (progress.verified < 1000) progress = worker.progress();
    EXPECT_EQ(progress.wrong, 1U);
  }
}

TEST_F(Gpu, CatchesOneFlippedBitInAnyBlock) {
  // Four blocks down and three across: inner ones on each stream, each edge, and the corner.
  for (const int block : {1, 4, 6, 9, 12}) {
    WorkerProcess worker(
        {"env", "JETWATT_TEST_FLIP_BIT=200", fmt::format("JETWATT_TEST_FLIP_BLOCK={}", block), worker_path()});
    ASSERT_TRUE(std::holds_alternative<Ready>(
        worker.start({.shape = {1001, 515, 259}, .tune = Tune::kOff, .block = Block{256, 256}})));
    Progress progress;
    while (progress.verified < 1000) progress = worker.progress();
    EXPECT_EQ(progress.wrong, 1U) << block;
  }
}

// Its operands are larger than the L2 cache, so every use of streams is open to it. The last product of a batch
// is checked in the next one.
TEST_F(Gpu, CatchesOneFlippedBitWithEachUseOfStreams) {
  Load load{.shape = {6001, 6001, 512}, .tune = Tune::kOff};
  for (const Block& block : {kNoBlocks, Block{2048, 6144}}) {
    load.block = block;
    load.algorithm.clear();
    const std::string usual = ready_for(load).algorithm;
    ASSERT_TRUE(usual.ends_with("; streams side")) << usual;
    for (const auto& [streams, product] : {std::pair{"side", kLargestBatch},
                                           {"side", kLargestBatch + 1},
                                           {"alternate", kLargestBatch},
                                           {"alternate", kLargestBatch + 1}}) {
      load.algorithm = fmt::format("{}; streams {}", usual.substr(0, usual.find(';')), streams);
      WorkerProcess worker({"env", fmt::format("JETWATT_TEST_FLIP_BIT={}", product), worker_path()});
      EXPECT_EQ(std::get<Ready>(worker.start(load)).algorithm, load.algorithm);
      Progress progress;
      while (progress.verified < 2000) progress = worker.progress();
      EXPECT_EQ(progress.wrong, 1U) << load.algorithm << ", product " << product << ", blocks of " << block.m;
    }
  }
}

TEST_F(Gpu, TunesALongProductOnOneBlock) {
  const Ready ready = ready_for({.precision = Precision::kFp32, .shape = {24001, 24001, 16384}});
  EXPECT_GT(ready.tuned.value().candidates, 8);
  EXPECT_LT(ready.tuned->seconds, std::max(11.0, 4 * ready.product_seconds));
}

TEST_F(Gpu, RemembersAndPinsItsChoice) {
  const std::string folder = ::testing::TempDir() + fmt::format("jetwatt-tuning-{}", getpid());
  Load load{.shape = {1024, 1024, 1024}};
  const Ready tuned = ready_for(load, folder);
  const Ready cached = ready_for(load, folder);
  std::filesystem::remove_all(folder);
  EXPECT_FALSE(tuned.tuned.value().cached);
  EXPECT_TRUE(cached.tuned.value().cached);
  EXPECT_EQ(cached.block, tuned.block);
  EXPECT_EQ(cached.layout + cached.algorithm, tuned.layout + tuned.algorithm);

  load.layout = tuned.layout;
  load.algorithm = tuned.algorithm;
  load.block = tuned.block;
  load.data = Data::kZeros;
  const Ready pinned = ready_for(load);
  EXPECT_EQ(pinned.layout + pinned.algorithm, tuned.layout + tuned.algorithm);
  EXPECT_EQ(pinned.block, tuned.block);
  EXPECT_FALSE(pinned.tuned);

  load.algorithm = "no such thing";
  const Ready unpinned = ready_for(load);
  EXPECT_EQ(unpinned.layout, tuned.layout);
  EXPECT_EQ(unpinned.notes.size(), 1U);
}

TEST_F(Gpu, ChoosesAShapeWhenAsked) {
  const Shape cached = ready_for({.sizing = Sizing::kCache, .tune = Tune::kOff}).shape;
  EXPECT_EQ(cached.m, cached.k);
  EXPECT_LT(cached.m, 8192);
  const Shape searched = ready_for({.shape = {1, 1, 1}, .sizing = Sizing::kAuto, .tune = Tune::kOff}).shape;
  EXPECT_GE(searched.m, 1024);
}

TEST_F(Gpu, AuditsEvenALoadOfZeros) {
  const Ready ready =
      ready_for({.shape = {512, 512, 512}, .data = Data::kZeros, .tune = Tune::kOff, .iterations = 5, .audit = true});
  EXPECT_NEAR(ready.audit.value().mantissa_bits.value(), 10, 1);
  EXPECT_EQ(ready.audit->tensor_cores, true);
  EXPECT_EQ(ready.timing.value().iterations, 5);
}

TEST_F(Gpu, VerifiesZeros) {
  expect_verified({.shape = {256, 256, 256}, .data = Data::kZeros});
}

TEST_F(Gpu, RefusesASizeThatDoesNotFit) {
  const Shape largest{kLargestDimension, kLargestDimension, kLargestDimension};
  const Report report = WorkerProcess({worker_path()}).start({.precision = Precision::kFp32, .shape = largest});
  EXPECT_EQ(std::get<Failure>(report).kind, FailureKind::kNoMemory) << encode(report);
}

TEST_F(Gpu, StaysOffAHiddenGpu) {
  const Report report = WorkerProcess({"env", "CUDA_VISIBLE_DEVICES=1", worker_path()}).start({.gpu = 0});
  EXPECT_NE(std::get<Failure>(report).message.find("hides GPU 0"), std::string::npos) << encode(report);
}

TEST_F(Gpu, DoesNotLoadOpenBlas) {
  WorkerProcess worker({worker_path()});
  worker.start({.shape = {64, 64, 64}});
  std::ostringstream maps;
  maps << std::ifstream(fmt::format("/proc/{}/maps", worker.pid())).rdbuf();
  EXPECT_NE(maps.str().find("libcublasLt"), std::string::npos);
  EXPECT_EQ(maps.str().find("openblas"), std::string::npos);
}

}  // namespace
}  // namespace jetwatt::workloads
