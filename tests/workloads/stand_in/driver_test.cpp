// The real worker on stand-ins for NVIDIA's libraries: how it calls them, and what it says of one that is old or fails.

#include <cuda.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/workloads/worker_process.hpp"

namespace jetwatt::workloads {
namespace {

using ::testing::HasSubstr;
using Variables = std::vector<std::string>;

const Load kSmallGemm{.shape = {512, 512, 64}, .tune = Tune::kOff};

class StandIn : public ::testing::Test {
 protected:
  Report start(const Load& load, const Variables& variables) {
    Variables command{"env", "-u", "CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH=" JETWATT_STAND_INS};
    command.insert(command.end(), variables.begin(), variables.end());
    command.push_back(testing::WorkerProcess::built());
    return worker_.emplace(command).start(load);
  }

  Ready sustain(const Load& load, const Variables& variables = {}) {
    const Report report = start(load, variables);
    if (!std::holds_alternative<Ready>(report)) throw std::runtime_error(encode(report));
    const Progress progress = worker_->progress();
    EXPECT_GT(progress.verified, 0U);
    EXPECT_EQ(progress.wrong, 0U);
    return std::get<Ready>(report);
  }

  void expect_failure(const Load& load, const Variables& variables, FailureKind kind, const std::string& words) {
    const Report report = start(load, variables);
    ASSERT_TRUE(std::holds_alternative<Failure>(report)) << encode(report);
    EXPECT_EQ(std::get<Failure>(report).kind, kind) << encode(report);
    EXPECT_THAT(std::get<Failure>(report).message, HasSubstr(words));
  }

  static Variables failing(const std::string& call, CUresult status) {
    return {fmt::format("STAND_IN_{}={}", call, static_cast<int>(status))};
  }

  std::optional<testing::WorkerProcess> worker_;
};

TEST_F(StandIn, MovesAndChecksThePattern) {
  const Hardware hardware =
      sustain({.kind = LoadKind::kBandwidth}, {"STAND_IN_SM=72", "STAND_IN_DRIVER=19010"}).hardware;
  EXPECT_EQ(hardware.name, "Stand-in");
  EXPECT_EQ(hardware.library, "CUDA 19.1");
  EXPECT_EQ(hardware.architecture, 72);
  EXPECT_EQ(hardware.sms, 8);
  EXPECT_EQ(hardware.max_hertz, 1.3e9);
  EXPECT_EQ(sustain({.kind = LoadKind::kTransfer, .sweep = {.min_pow = 4, .max_pow = 17}}).transfers.size(), 7U * 14);
}

TEST_F(StandIn, RunsEachPrecisionOfAnOldLibrary) {
  for (const Precision precision : all_of<Precision>()) {
    Load load = kSmallGemm;
    load.precision = precision;
    load.block = Block{256, 256};
    if (precision == Precision::kFp8) {
      expect_failure(load, {}, FailureKind::kUnsupported, "CUDA 11.8 or later, and this is cuBLASLt 11.6.6");
    } else {
      EXPECT_EQ(sustain(load).hardware.library, "cuBLASLt 11.6.6");
    }
  }
}

TEST_F(StandIn, TunesWithoutTheSettingsThatTheLibraryLacks) {
  Load load{.shape = kSmallGemm.shape};
  const Ready tuned = sustain(load);
  EXPECT_GT(tuned.tuned.value().candidates, 4);
  EXPECT_THAT(tuned.algorithm, HasSubstr("inner 0, cluster 0; streams "));

  load.algorithm = "id 0, tile 0, stages 0, split-K 0, reduction 0, swizzle 0, option 0, inner 0, cluster 3";
  EXPECT_THAT(sustain(load).notes, ::testing::Contains(HasSubstr("the pinned algorithm does not suit")));
}

TEST_F(StandIn, RefusesWhatXavierLacks) {
  for (const Load& load : {Load{.precision = Precision::kBf16}, Load{.precision = Precision::kTf32},
                           Load{.kind = LoadKind::kMma}, Load{.kind = LoadKind::kSparseMma}}) {
    expect_failure(load, {"STAND_IN_SM=72"}, FailureKind::kUnsupported, "needs sm_80 or later, and Stand-in is sm_72");
  }
}

TEST_F(StandIn, LaunchesTheKernelOfEachInstruction) {
  using enum Precision;
  for (const auto& [precision, suffix] :
       {std::pair{kFp16, "fp16"}, {kFp16Acc16, "fp16_acc16"}, {kBf16, "bf16"}, {kTf32, "tf32"}, {kInt8, "int8"}}) {
    for (const LoadKind kind : {LoadKind::kMma, LoadKind::kSparseMma}) {
      if (kind == LoadKind::kSparseMma && precision == kTf32) continue;
      const std::string kernel = fmt::format("jetwatt_{}mma_{}", kind == LoadKind::kMma ? "" : "sparse_", suffix);
      expect_failure({.precision = precision, .kind = kind}, failing(kernel, CUDA_ERROR_LAUNCH_FAILED),
                     FailureKind::kFault, kernel + " failed: refused (STAND_IN). Look for a GPU fault");
    }
  }
}

TEST_F(StandIn, NamesWhatIsWrongWithTheDriver) {
  using enum FailureKind;
  expect_failure(kSmallGemm, {"STAND_IN_DRIVER=10020"}, kNoDevice, "the NVIDIA driver supports CUDA 10.2, but");
  expect_failure(kSmallGemm, failing("cuDriverGetVersion", CUDA_ERROR_STUB_LIBRARY), kNoDevice, "no NVIDIA driver");
  expect_failure(kSmallGemm, failing("cuInit", CUDA_ERROR_NO_DEVICE), kNoDevice, "GPU");
  expect_failure({.gpu = 1}, {}, kNoDevice, "there is no GPU 1: CUDA finds 1");
  expect_failure(kSmallGemm, failing("cuDevicePrimaryCtxRetain", CUDA_ERROR_DEVICE_UNAVAILABLE), kNoDevice,
                 "exclusive");
  expect_failure(kSmallGemm, failing("cuModuleLoadData", CUDA_ERROR_NO_BINARY_FOR_GPU), kNoDevice, "Build again");
  expect_failure(kSmallGemm, failing("cuMemAlloc_v2", CUDA_ERROR_OUT_OF_MEMORY), kNoMemory, "smaller --size");
  expect_failure(kSmallGemm, failing("cuEventSynchronize", CUDA_ERROR_ILLEGAL_ADDRESS), kFault, "sudo dmesg");
}

}  // namespace
}  // namespace jetwatt::workloads
