#include "workloads/counters/watch.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "workloads/counter_samples.hpp"
#include "workloads/counters/counter_set.hpp"
#include "workloads/cuda/driver.hpp"
#include "workloads/cuda/gpu.hpp"
#include "workloads/engine.hpp"
#include "workloads/sample_packet.hpp"

namespace jetwatt::workloads::counters {
namespace {

// Shorter than a burst of work under a camera. It costs about 8 % of a server's core.
constexpr double kSampleSeconds = 1e-3;
constexpr int kReportMilliseconds = 230;
// CUPTI drops the samples that do not fit its image, so that holds those of two reports.
constexpr double kImageSeconds = 0.512;
constexpr int kReportsInATurn = 2;

double sample_seconds() {
  constexpr double kShortestSeconds = 1e-4;
  const char* given = std::getenv("JETWATT_TEST_COUNTER_SECONDS");
  return given == nullptr ? kSampleSeconds : std::max(kShortestSeconds, std::strtod(given, nullptr));
}

// From CUPTI's clock to CLOCK_MONOTONIC.
double cupti_clock_offset() {
  const auto timestamp = cupti().find<CUptiResult(std::uint64_t*)>("cuptiGetTimestamp");
  return static_cast<double>(offset_to_monotonic(timestamp)) / 1e9;
}

Hardware describe_first_gpu() {
  // The GPU that comes first by this order is the one whose power is measured.
  setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
  unsetenv("CUDA_VISIBLE_DEVICES");
  const SharedLibrary driver({"libcuda.so.1"}, "They need NVIDIA's driver; a container needs --runtime nvidia");
  if (const auto status = driver.find<decltype(cuInit)>("cuInit")(0); status != CUDA_SUCCESS)
    throw std::runtime_error(
        fmt::format("CUDA finds no GPU (error {}). `jetwatt check` says why", static_cast<int>(status)));
  CUdevice device = 0;
  JETWATT_CUDA(cuDeviceGet, &device, 0);
  Hardware hardware = cuda::describe_gpu(device);
  std::uint32_t release = 0;
  cupti().find<CUptiResult(std::uint32_t*)>("cuptiGetVersion")(&release);
  hardware.library = fmt::format("CUPTI API {}", release);
  return hardware;
}

const char* first_chip() {
  JETWATT_CUPTI(cuptiProfilerInitialize, CUpti_Profiler_Initialize);
  return JETWATT_CUPTI(cuptiDeviceGetChipName, CUpti_Device_GetChipName).pChipName;
}

// The driver takes the counters back when the process ends, however it ends.
class Sampler {
 public:
  explicit Sampler(const char* collector) : set_(first_chip()), collector_(collector) { start(); }

  // The readings that have ended since the last call. With `last`, the one that is under way too.
  std::vector<CounterReading> take(bool last) {
    // After a longer wait, as when this process was suspended, the hardware's buffer may have overflowed.
    constexpr double kLongestWaitSeconds = 1;
    const double now = monotonic_seconds();
    if (now - std::exchange(taken_seconds_, now) > kLongestWaitSeconds) {
      stop();
      start();
      return {};
    }
    auto samples = decode();
    if (!samples.empty()) {
      // CUPTI's own clock is exact, and is that of a trace's records. If the samples are not on it, the newest has only
      // just ended. Keeping to that also follows the drift of the GPU's timer.
      constexpr double kLongestLagSeconds = 0.2;
      const double latest = monotonic_seconds() - samples.back().end_seconds;
      if (const double exact = cupti_clock_offset(); exact <= latest && exact >= latest - kLongestLagSeconds)
        offset_seconds_ = exact;
      offset_seconds_ = std::clamp(offset_seconds_.value_or(latest), latest - kLongestLagSeconds, latest);
      for (auto& sample : samples) {
        sample.end_seconds += *offset_seconds_;
        joiner_.add(sample);
      }
      if (collector_ != nullptr) send_samples(collector_, samples);
    }
    return joiner_.take(last);
  }

  std::vector<double> take_bursts() { return joiner_.take_bursts(); }

  void stop() {
    JETWATT_CUPTI(cuptiPmSamplingStop, CUpti_PmSampling_Stop, .pPmSamplingObject = sampling_);
    JETWATT_CUPTI(cuptiPmSamplingDisable, CUpti_PmSampling_Disable, .pPmSamplingObject = sampling_);
  }

 private:
  void start() {
    constexpr std::size_t kBufferBytes = 32 << 20;
    sampling_ = JETWATT_CUPTI(cuptiPmSamplingEnable, CUpti_PmSampling_Enable).pPmSamplingObject;
    JETWATT_CUPTI(cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig, .pPmSamplingObject = sampling_,
                  .configSize = set_.configuration().size(), .pConfig = set_.configuration().data(),
                  .hardwareBufferSize = kBufferBytes,
                  .samplingInterval = static_cast<std::uint64_t>(sample_seconds_ * 1e9),
                  .triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    image_.resize(JETWATT_CUPTI(cuptiPmSamplingGetCounterDataSize, CUpti_PmSampling_GetCounterDataSize,
                                .pPmSamplingObject = sampling_, .pMetricNames = set_.metrics().data(),
                                .numMetrics = set_.metrics().size(),
                                .maxSamples = static_cast<std::uint32_t>(kImageSeconds / sample_seconds_))
                      .counterDataSize);
    JETWATT_CUPTI(cuptiPmSamplingStart, CUpti_PmSampling_Start, .pPmSamplingObject = sampling_);
    began_ = false;
    taken_seconds_ = monotonic_seconds();
  }

  // On the GPU's clock.
  std::vector<CounterSample> decode() {
    JETWATT_CUPTI(cuptiPmSamplingCounterDataImageInitialize, CUpti_PmSampling_CounterDataImage_Initialize,
                  .pPmSamplingObject = sampling_, .counterDataSize = image_.size(), .pCounterData = image_.data());
    JETWATT_CUPTI(cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData, .pPmSamplingObject = sampling_,
                  .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
    const auto count = JETWATT_CUPTI(cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo,
                                     .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size())
                           .numCompletedSamples;
    std::vector<CounterSample> samples;
    for (std::size_t i = 0; i < count; ++i) {
      const auto when =
          JETWATT_CUPTI(cuptiPmSamplingCounterDataGetSampleInfo, CUpti_PmSampling_CounterData_GetSampleInfo,
                        .pPmSamplingObject = sampling_, .pCounterDataImage = image_.data(),
                        .counterDataImageSize = image_.size(), .sampleIndex = i);
      const double seconds = static_cast<double>(when.endTimestamp - when.startTimestamp) / 1e9;
      // The first sample has no true start, and one that spans a pause of the sampling has overflowed.
      if (!std::exchange(began_, true) || seconds <= 0 || seconds > 2 * sample_seconds_) continue;
      samples.emplace_back(set_.evaluate(image_, i, seconds)).end_seconds =
          static_cast<double>(when.endTimestamp) / 1e9;
    }
    return samples;
  }

  CounterSet set_;
  const char* collector_;
  const double sample_seconds_ = sample_seconds();
  CUpti_PmSampling_Object* sampling_ = nullptr;
  std::vector<std::uint8_t> image_;
  SampleJoiner joiner_;
  bool began_ = false;
  double taken_seconds_ = 0;
  std::optional<double> offset_seconds_;  // From the GPU's time to CLOCK_MONOTONIC.
};

}  // namespace

bool watch(const SendCounters& send, bool first_turn, const char* collector) {
  std::optional<Hardware> hardware = describe_first_gpu();
  const bool in_turns = hardware->integrated || std::getenv("JETWATT_TEST_COUNTER_TURNS") != nullptr;
  Sampler sampler(collector);
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  // The first turn only shows that the counters can be read, and what else uses the GPU.
  int reports_left = first_turn ? 1 : kReportsInATurn;
  bool asked_to_end = false;
  for (bool last = false; !last;) {
    asked_to_end = poll(&input, 1, kReportMilliseconds) > 0;
    last = asked_to_end || (in_turns && --reports_left == 0);
    send({.hardware = std::exchange(hardware, std::nullopt),
          .readings = sampler.take(last),
          .burst_seconds = sampler.take_bursts(),
          .in_turn = in_turns});
  }
  // The result need not wait for the rest.
  if (asked_to_end) shutdown(STDOUT_FILENO, SHUT_WR);
  sampler.stop();
  return !asked_to_end;
}

ChipFit fit_on(const char* chip) {
  CounterSet set(chip);
  return {set.passes(), set.metrics().size()};
}

}  // namespace jetwatt::workloads::counters
