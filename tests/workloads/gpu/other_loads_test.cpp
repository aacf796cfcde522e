// The bandwidth, mma, sparse-mma and transfer loads, in the real worker on GPU 0.

#include <gtest/gtest.h>

#include <thread>

#include "tests/workloads/worker_process.hpp"

namespace jetwatt::workloads {
namespace {

class OtherLoads : public ::testing::Test {
 protected:
  void SetUp() override {
    static const Report probe = testing::WorkerProcess({program()}).start({.kind = LoadKind::kMma});
    const auto* failure = std::get_if<Failure>(&probe);
    if (failure != nullptr && failure->kind == FailureKind::kNoDevice) GTEST_SKIP() << failure->message;
  }

  static std::string program() {
    const char* path = std::getenv("JETWATT_WORKER");
    return path != nullptr && *path != '\0' ? path : testing::WorkerProcess::built();
  }

  void sustain(const Load& load) {
    const Report report = worker_.emplace(std::vector{program()}).start(load);
    ASSERT_TRUE(std::holds_alternative<Ready>(report)) << encode(report);
    ready_ = std::get<Ready>(report);
    for (int i = 0; i < 4; ++i) last_ = worker_->progress();
    EXPECT_GT(last_.verified, 0U);
    EXPECT_EQ(last_.wrong, 0U);
    EXPECT_GT(last_.cycles, 0);
    EXPECT_GT(last_.cycle_seconds, 0);
  }

  std::optional<testing::WorkerProcess> worker_;
  Ready ready_;
  Progress last_;
};

TEST_F(OtherLoads, BandwidthMovesBytesAndDoesNoArithmetic) {
  sustain({.kind = LoadKind::kBandwidth});
  EXPECT_EQ(ready_.product_operations, 0);
  EXPECT_GE(ready_.product_bytes, 64 << 20);
}

TEST_F(OtherLoads, MmaAgreesWithTheHostInEachPrecision) {
  using enum Precision;
  for (const auto& [precision, depth] :
       {std::pair{kFp16, 16}, {kFp16Acc16, 16}, {kBf16, 16}, {kTf32, 8}, {kInt8, 32}}) {
    SCOPED_TRACE(name(precision));
    sustain({.precision = precision, .kind = LoadKind::kMma});
    // Each SM issues 2^22 instructions in a loop.
    EXPECT_EQ(ready_.product_operations, ready_.hardware.sms * 0x1p22 * 2 * 16 * 8 * depth);
    // No SM does more than this in a cycle, so a loop that the compiler had shortened would show.
    const double operations = static_cast<double>(last_.verified) * ready_.product_operations;
    EXPECT_LE(operations / last_.cycles / ready_.hardware.sms, 512 * depth);
  }
}

TEST_F(OtherLoads, SparseMmaAgreesWithTheHostAndCountsTheSkippedZeros) {
  using enum Precision;
  for (const auto& [precision, depth] : {std::pair{kFp16, 32}, {kFp16Acc16, 32}, {kBf16, 32}, {kInt8, 64}}) {
    SCOPED_TRACE(name(precision));
    sustain({.precision = precision, .seed = 7, .kind = LoadKind::kSparseMma});
    EXPECT_NE(ready_.algorithm.find("sparse"), std::string::npos);
    EXPECT_EQ(ready_.product_operations, ready_.hardware.sms * 0x1p22 * 2 * 16 * 8 * depth);
    const double operations = static_cast<double>(last_.verified) * ready_.product_operations;
    EXPECT_LE(operations / last_.cycles / ready_.hardware.sms, 512 * depth);
  }
}

TEST_F(OtherLoads, SparseMmaHasNoTf32) {
  const Report report =
      testing::WorkerProcess({program()}).start({.precision = Precision::kTf32, .kind = LoadKind::kSparseMma});
  EXPECT_EQ(std::get<Failure>(report).kind, FailureKind::kUnsupported);
}

TEST_F(OtherLoads, MmaCatchesOneFlippedBit) {
  for (const LoadKind kind : {LoadKind::kMma, LoadKind::kSparseMma}) {
    testing::WorkerProcess worker({"env", "JETWATT_TEST_FLIP_BIT=1", program()});
    ASSERT_TRUE(std::holds_alternative<Ready>(worker.start({.precision = Precision::kInt8, .kind = kind})));
    Progress progress;
    while (progress.verified < 20) progress = worker.progress();
    EXPECT_EQ(progress.wrong, 1U) << name(kind);
  }
}

TEST_F(OtherLoads, MmaTakesOtherData) {
  sustain({.precision = Precision::kInt8, .data = Data::kUniform, .kind = LoadKind::kMma});
  sustain({.data = Data::kZeros, .kind = LoadKind::kMma});
}

TEST_F(OtherLoads, MmaHasNoFp32) {
  const Report report =
      testing::WorkerProcess({program()}).start({.precision = Precision::kFp32, .kind = LoadKind::kMma});
  EXPECT_EQ(std::get<Failure>(report).kind, FailureKind::kUnsupported);
}

TEST_F(OtherLoads, IdleTimeIsNotBusy) {
  ASSERT_NO_FATAL_FAILURE(sustain({.kind = LoadKind::kMma}));
  const Progress before = last_;
  worker_->write(encode(Command{Pace{0}}));
  std::this_thread::sleep_for(std::chrono::milliseconds(600));
  worker_->write(encode(Command{Pace{1}}));
  while (last_.stamp_seconds < before.stamp_seconds + 0.8) last_ = worker_->progress();
  EXPECT_LT(last_.busy_seconds - before.busy_seconds, last_.stamp_seconds - before.stamp_seconds - 0.4);
}

TEST_F(OtherLoads, TransferTimesEveryPathAndSize) {
  sustain({.kind = LoadKind::kTransfer, .sweep = {.min_pow = 4, .max_pow = 17, .reps = 3, .outliers = 1}});
  EXPECT_EQ(ready_.transfers.size(), 7U * 14);
  for (const Transfer& row : ready_.transfers) EXPECT_GT(row.bytes_per_second, 0) << row.memory << row.bytes;
  EXPECT_EQ(ready_.product_bytes, 2 << 17);
}

TEST_F(OtherLoads, TransferSustainsTheSmallestPayload) {
  sustain({.kind = LoadKind::kTransfer, .sweep = {.min_pow = 4, .max_pow = 4}});
}

}  // namespace
}  // namespace jetwatt::workloads
