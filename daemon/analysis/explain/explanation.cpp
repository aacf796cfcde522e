#include "daemon/analysis/explain/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "daemon/analysis/measure/peak.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

using namespace experiment;

// Each step looks at one experiment beside the subject, and is silent if that experiment did not run.
class Explainer {
 public:
  Explainer(const RunResult& run, const PhaseResult& subject)
      : run_(run), subject_(subject), gemm_(subject.workloads.front()) {}

  Explanation explain(std::optional<double> claimed, const std::vector<SweptMode>& modes) && {
    result_.advice = advice_for(run_, modes);
    result_.claimed_ops_per_second = claimed;
    if (!explain_advertised(run_, subject_, result_) && claimed) place_claim(*claimed);
    if (twin_of(gemm_.precision)) result_.findings.push_back(precision_finding(run_));
    explain_data();
    explain_algorithm();
    explain_kernel_share();
    explain_unmetered_power();
    explain_drift();
    explain_limits();
    return std::move(result_);
  }

 private:
  const PhaseResult* phase(const char* title) const { return find_experiment(run_, title); }
  std::string flop_rate(double ops_per_second) const {
    return text::prefixed(ops_per_second, gemm_.precision == workloads::Precision::kInt8 ? "OP/s" : "FLOP/s");
  }
  double rate() const { return *subject_.ops_per_second; }
  void find(const char* topic, const char* conclusion, std::string text) {
    result_.findings.push_back({topic, conclusion, std::move(text)});
  }

  void place_claim(double claimed) {
    const std::string lead =
        fmt::format("Your {} is {:.0f} % of what jetwatt sustained", flop_rate(claimed), claimed / rate() * 100);
    if (gemm_.peak_ops_per_second && claimed > *gemm_.peak_ops_per_second) {
      return find("claimed", "above_peak",
                  lead +
                      ", and above this mode's dense peak: it may be sparse, int8, from another mode, or timed "
                      "without a synchronise.");
    }
    if (claimed > rate() * kLeastGain)
      return find("claimed", "above", lead + ": a short burst, regular data or a better kernel can do that.");
    if (claimed * kLeastGain > rate()) return find("claimed", "equal", lead + ": your program loses nothing more.");
    const auto* usual = phase(kSubjectDefault);
    const bool by_default = usual != nullptr && claimed > *usual->ops_per_second * 0.95;
    find("claimed", by_default ? "algorithm" : "program",
         lead + (by_default
                     ? ": the library's default algorithm explains that."
                     : ", and less than the default algorithm gives: the rest is lost in your program. Check that it "
                       "warms up first, keeps the operands on the GPU, and synchronises only at the end."));
  }

  void explain_data() {
    const auto* zeros = phase(kSubjectZeros);
    const auto* random = phase(kSubject);
    if (zeros == nullptr || random == nullptr) return;
    if (const auto& doubt = zeros->doubts.power ? zeros->doubts.power : random->doubts.power)
      return find("data", "unknown", fmt::format("Whether power limits the real load is unknown: {}.", *doubt));
    if (!zeros->module_power_watts.mean || !random->module_power_watts.mean) return;
    const double gain = *zeros->ops_per_second / *random->ops_per_second;
    const std::string shown =
        fmt::format("on zeros the same kernel draws {:.1f} W instead of {:.1f} W and runs {}.",
                    *zeros->module_power_watts.mean, *random->module_power_watts.mean, text::signed_percent(gain));
    if (gain < kLeastGain) {
      if (is_throttled(*random)) return find("data", "unknown", "Less power did not lift the throttle: " + shown);
      return find("data", "not_power_limited", "Power does not limit the real load: " + shown);
    }
    // At its limit a board may spend all that zeros save on a higher clock.
    if (!is_throttled(*random) || *zeros->module_power_watts.mean / gain >= *random->module_power_watts.mean)
      return find("data", "unknown", "The data matters, though no limit on power was seen: " + shown);
    find("data", "power_limited", "Power limits the real load: " + shown);
  }

  // The tuner may change the layout too, so the library's first choice in that layout tells the two apart.
  void explain_algorithm() {
    const auto* usual = phase(kDefaultAgain) != nullptr ? phase(kDefaultAgain) : phase(kSubjectDefault);
    if (usual == nullptr) return;
    const double gain = rate() / *usual->ops_per_second;
    std::string words =
        fmt::format("The library's first choice for a plain product gives {}, and the tuned load {} ({}).",
                    flop_rate(*usual->ops_per_second), flop_rate(rate()), text::signed_percent(gain));
    const auto& layout = gemm_.gemm()->layout;
    const PhaseResult* alike = usual->workloads.front().gemm()->layout == layout ? usual : nullptr;
    for (const char* title : kLayouts) {
      if (phase(title) != nullptr && phase(title)->workloads.front().gemm()->layout == layout) alike = phase(title);
    }
    if (gain >= kLeastGain && alike != nullptr) {
      const double rest = rate() / *alike->ops_per_second;
      if (alike != usual)
        words +=
            fmt::format(" Its layout, {}, alone gives {}.", layout.value_or(""), text::signed_percent(gain / rest));
      if (rest >= kLeastGain) {
        words += fmt::format(" {} comes from {}an algorithm that PyTorch cannot be told to use.",
                             text::signed_percent(rest), gemm_.gemm()->block ? "blocks together with " : "");
      }
    }
    find("algorithm", gain >= kLeastGain ? "tuning_helps" : "default_is_best", words);
  }

  // Work per cycle is compared, so that a throttle does not pass for a slow memory.
  void explain_kernel_share() {
    if (!gemm_.gap) return;
    const auto* cached = phase(kCache);
    if (cached != nullptr && cached->workloads.front().gap &&
        cached->workloads.front().product_bytes < gemm_.product_bytes) {
      const auto& small = cached->workloads.front();
      const auto& shape = small.gemm()->shape;
      const auto [m, n, k] = gemm_.gemm()->shape;
      const bool aligned = m % 16 == 0 && n % 16 == 0 && k % 16 == 0;
      const bool better = small.gap->kernel >= gemm_.gap->kernel * 1.1;
      const char* verdict = "A wait for DRAM is neither shown nor ruled out, as a small problem has its own overheads";
      if (better)
        verdict = aligned ? "The kernel probably waits for DRAM"
                          : "Either DRAM or sides that are no multiples of 16 hold the kernel back";
      find("size", better && aligned ? "memory" : "not_shown",
           fmt::format(
               "{}: a {}x{}x{} problem that fits the cache uses {:.0f} % of its cycles, and the large one {:.0f} %.",
               verdict, shape.m, shape.n, shape.k, small.gap->kernel * 100, gemm_.gap->kernel * 100));
    }
    const auto* registers = phase(kRegisters);
    if (registers == nullptr || !registers->workloads.front().gap) return;
    const double share = registers->workloads.front().gap->kernel;
    const std::string shown = fmt::format("from registers, mma.sync gives {}, {:.0f} % of what its cycles allow.",
                                          flop_rate(*registers->ops_per_second), share * 100);
    if (!mma_sync_is_full_rate(gemm_.hardware->architecture))
      return find("registers", "not_full_rate",
                  "The tensor cores' peak was not tested, as it needs another instruction on this GPU: " + shown);
    const bool sound = share >= 0.9;
    find("registers", sound ? "full_rate" : "slow",
         (sound ? "The tensor cores are sound: " : "The tensor cores are slow, or the GPU was shared: ") + shown);
  }

  void explain_unmetered_power() {
    const auto* copy = phase(kBandwidth);
    if (copy != nullptr && copy->workloads.front().bytes_per_second) {
      const double bytes = *copy->workloads.front().bytes_per_second;
      const auto peak = peak_memory_bytes_per_second(copy->conditions,
                                                     copy->workloads.front().hardware.value_or(workloads::Hardware{}));
      find("bandwidth", "measured",
           fmt::format("DRAM moves {}{}.", text::prefixed(bytes, "B/s"),
                       peak > 0 ? fmt::format(", {:.0f} % of the {} that its clock allows",
                                              std::min(bytes / *peak, 1.0) * 100, text::prefixed(*peak, "B/s"))
                                : ""));
    }
    const auto unmetered = [&](const char* title) {
      return phase(title) != nullptr ? phase(title)->unmetered_power_watts : std::nullopt;
    };
    const auto idle = unmetered(kIdle);
    if (!subject_.unmetered_power_watts || !idle) return;
    std::string text =
        fmt::format("{:.1f} W is unmetered (DRAM, interfaces, regulator loss), of which {:.1f} W is there at idle.",
                    *subject_.unmetered_power_watts, *idle);
    const auto computing = unmetered(kRegisters);
    const auto moving = unmetered(kBandwidth);
    if (!computing || !moving || subject_.doubts.power) return find("unmetered", "unknown", text);
    // Regulator loss follows the total power, so the copy must also add more for each watt of that.
    const auto added = [&](const char* title) {
      return std::max(
          phase(title)->module_power_watts.mean.value_or(0) - phase(kIdle)->module_power_watts.mean.value_or(0), 0.1);
    };
    const double by_computing = std::max(*computing - *idle, 0.1);
    const bool follows_memory =
        *moving - *idle > 1.5 * by_computing * std::max(added(kBandwidth) / added(kRegisters), 1.0);
    find("unmetered", follows_memory ? "memory" : "load",
         text + fmt::format(" Computing without memory traffic adds {:.1f} W to it, and memory traffic without "
                            "computing {:.1f} W: {}.",
                            *computing - *idle, *moving - *idle,
                            follows_memory ? "it follows the memory's load" : "that does not single out the memory"));
  }

  void explain_drift() {
    const auto* first = phase(kSubject);
    const double drift = first != nullptr ? rate() / *first->ops_per_second - 1 : 0;
    if (std::abs(drift) < kLeastGain - 1) return;
    find("drift", "drifted",
         fmt::format("The same load ran {} at the end against the start, so smaller differences between "
                     "distant experiments mean little.",
                     text::signed_percent(1 + drift)));
  }

  // Losses that no program can avoid, and settings whose gain has not been measured.
  void explain_limits() {
    if (!gemm_.diagnosis || !gemm_.gap) return;
    const auto lost = [&](Limiter cause) {
      return gemm_.diagnosis->remedies.contains(name(cause)) || gemm_.limiter == cause;
    };
    const auto advised = [&](const char* topic) {
      return std::ranges::any_of(result_.advice, [&](const Advice& advice) { return advice.topic == topic; });
    };
    if (lost(Limiter::kPowerCap))
      find("limit", "power_cap", "The driver's power limit lowers the clock. No program can lift that limit.");
    else if (lost(Limiter::kOverCurrent))
      find("limit", "over_current", "The module's current limit throttles the GPU. No program can lift that limit.");
    const auto [m, n, k] = gemm_.gemm()->shape;
    const std::string sweep =
        fmt::format("sudo jetwatt curve --modes --precision {} --size {}x{}x{}", name(gemm_.precision), m, n, k);
    if (gemm_.gap->mode * kLeastGain < 1 && !advised("mode")) {
      find("mode", "capped",
           fmt::format(
               "This power mode allows {:.0f} % of the datasheet's peak. `{}` measures what each other mode gives.",
               gemm_.gap->mode * 100, sweep));
    }
    if (lost(Limiter::kGovernor) && subject_.conditions.clocks_pinned == false && !advised("clocks")) {
      find("clocks", "dynamic",
           fmt::format("The driver chose a clock under its cap. `{}`, once with `--clocks dynamic` and once with "
                       "`--clocks pinned`, measures what pinning gives.",
                       sweep));
    }
  }

  const RunResult& run_;
  const PhaseResult& subject_;
  const WorkloadResult& gemm_;
  Explanation result_;
};

}  // namespace

std::optional<Explanation> explain(const RunResult& run, std::optional<double> claimed_ops_per_second,
                                   const std::vector<SweptMode>& swept_modes) {
  const auto* subject = explained_phase(run);
  if (subject == nullptr) return std::nullopt;
  return Explainer(run, *subject).explain(claimed_ops_per_second, swept_modes);
}

}  // namespace jetwatt
