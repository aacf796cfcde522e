#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "daemon/analysis/explain/explanation.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

constexpr double kLeastDifference = 0.015;

// Two experiments that differ in their precision. Each ratio is of bf16 over fp16.
struct Contrast {
  const PhaseResult* fp16;
  const PhaseResult* bf16;

  double rate() const { return *bf16->ops_per_second / *fp16->ops_per_second; }
  double clock() const { return *bf16->counted_clock_hertz / *fp16->counted_clock_hertz; }
  // A rate is its clock times its work in a cycle.
  double per_cycle() const { return rate() / clock(); }
  bool differs() const { return std::abs(rate() - 1) >= kLeastDifference; }
  const PhaseResult& slower() const { return rate() > 1 ? *fp16 : *bf16; }
  const PhaseResult& faster() const { return rate() > 1 ? *bf16 : *fp16; }
  // The share of this difference in rate that another ratio amounts to.
  double share(double ratio) const { return std::log(ratio) / std::log(rate()); }

  bool has_watts() const { return fp16->module_power_watts.mean && bf16->module_power_watts.mean; }
  bool same_algorithm() const {
    const WorkloadResult& a = fp16->workloads.front();
    const WorkloadResult& b = bf16->workloads.front();
    return a.algorithm == b.algorithm && a.gemm()->layout == b.gemm()->layout && a.gemm()->block == b.gemm()->block;
  }
};

std::optional<Contrast> contrast_of(const RunResult& run, const char* subject, const char* twin) {
  Contrast contrast{find_experiment(run, subject), find_experiment(run, twin)};
  for (const auto* phase : {contrast.fp16, contrast.bf16}) {
    if (phase == nullptr || !phase->counted_clock_hertz) return std::nullopt;
  }
  if (contrast.fp16->workloads.front().precision == workloads::Precision::kBf16)
    std::swap(contrast.fp16, contrast.bf16);
  return contrast;
}

// Why power cannot be blamed for the slower one's lower clock. Null if it can.
const char* doubt_of_power(const Contrast& real, const std::optional<Contrast>& zeros) {
  if (!is_throttled(real.slower())) return "no throttle was seen that explains it";
  if (!zeros) return "the control on zeros is missing";
  if (!real.has_watts() || !zeros->has_watts()) return "the power is unknown or in doubt";
  const auto watts = [](const PhaseResult& phase) { return *phase.module_power_watts.mean; };
  if (watts(real.rate() > 1 ? *zeros->fp16 : *zeros->bf16) * kLeastGain > watts(real.slower()))
    return "zeros, the control, drew no less power";
  if (real.share(zeros->clock()) > real.share(real.clock()) / 3) return "the gap stays on zeros, which draw less power";
  if (watts(real.slower()) / *real.slower().counted_clock_hertz <=
      watts(real.faster()) / *real.faster().counted_clock_hertz)
    return "it draws no more for each cycle";
  return nullptr;
}

// The conclusion, and the words that follow "fp16 trails bf16".
std::pair<const char*, std::string> cause_of(const Contrast& real, const std::optional<Contrast>& zeros) {
  if (!real.same_algorithm()) return {"unknown", ", but they ran different algorithms, so the cause is unknown"};
  const double clock_share = real.share(real.clock());
  if (clock_share < 1.0 / 3) {
    if (zeros && real.share(zeros->per_cycle()) < 1.0 / 3)
      return {"unknown", " in work per cycle, but not on zeros, so the kernel is not shown to be the cause"};
    return {"kernel", " because of the kernel: it does less in each cycle"};
  }
  const bool by_clock_alone = clock_share > 2.0 / 3;
  if (const char* doubt = doubt_of_power(real, zeros)) {
    return {"clock", fmt::format(" {}because its clock is lower, but power is not shown to be the cause: {}",
                                 by_clock_alone ? "" : "partly ", doubt)};
  }
  if (!by_clock_alone) return {"both", " because of both power and the kernel"};
  return {"power", " because of power: it draws more for each cycle, so the limit takes more of its clock"};
}

// The conclusion, and its sentence.
std::pair<const char*, std::string> verdict_on(const RunResult& run, const Contrast& pinned,
                                               const std::optional<Contrast>& zeros,
                                               const std::optional<Contrast>& usual) {
  const auto lead = [](const Contrast& contrast) {
    return contrast.rate() > 1 ? "fp16 trails bf16" : "bf16 trails fp16";
  };
  if (!pinned.differs()) {
    if (!usual || !usual->differs()) return {"equal", "fp16 and bf16 run equally fast here"};
    return {"algorithm", fmt::format("{} only with the library's default algorithms", lead(*usual))};
  }
  // The twin ran after the subject, so a drift of the board passes for a difference between them.
  const double first = *find_experiment(run, experiment::kSubject)->ops_per_second;
  const double twin = *find_experiment(run, experiment::kTwin)->ops_per_second;
  const double last = *explained_phase(run)->ops_per_second;
  if (!(twin > first ? twin > last * (1 + kLeastDifference / 2) : twin < last * (1 - kLeastDifference / 2)))
    return {"unknown", "fp16 and bf16 differ by no more than the board drifted during the run"};
  const auto [conclusion, words] = cause_of(pinned, zeros);
  return {conclusion, lead(pinned) + words};
}

}  // namespace

Finding precision_finding(const RunResult& run) {
  using namespace experiment;
  const auto pinned = contrast_of(run, kSubject, kTwin);
  if (!pinned) return {"precision", "unknown", "fp16 and bf16 could not both be measured with a counted clock."};
  const auto zeros = contrast_of(run, kSubjectZeros, kTwinZeros);
  const auto usual = contrast_of(run, kSubjectDefault, kTwinDefault);
  const auto [conclusion, sentence] = verdict_on(run, *pinned, zeros, usual);
  // The table of experiments has the controls' figures.
  if (!pinned->differs()) return {"precision", conclusion, sentence + '.'};
  return {"precision", conclusion,
          fmt::format("{}. bf16 runs {} against fp16, from {} in clock and {} in work per cycle.", sentence,
                      text::signed_percent(pinned->rate()), text::signed_percent(pinned->clock()),
                      text::signed_percent(pinned->per_cycle()))};
}

}  // namespace jetwatt
