#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "daemon/analysis/explain/explanation.hpp"
#include "daemon/analysis/measure/peak.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

constexpr const char* kDenseLoop = "int8 registers";
constexpr const char* kSparseLoop = "int8 sparse registers";

// Advertised figures are rounded: an Orin Nano's 20.5 dense TOPS are sold as 20.
constexpr double kAdvertisedRounding = 0.03;
// That of the smallest Orin. A lower claim is not a sparse figure.
constexpr double kLeastSparseFigure = 20e12;

std::string in_precision(double ops_per_second, const std::string& precision) {
  return text::prefixed(ops_per_second, precision == "int8" ? "OP/s" : "FLOP/s");
}

// "67.0 TOP/s in sparse int8"
std::string figure_of(const AdvertisedStep& step) {
  return fmt::format("{} in {} {}", in_precision(step.ops_per_second, step.precision), step.sparse ? "sparse" : "dense",
                     step.precision);
}

// The dense rate of the datasheet, or without one the peak, in another precision than the GEMM's.
double dense_peak(const WorkloadResult& gemm, workloads::Precision precision) {
  const int architecture = gemm.hardware->architecture;
  return gemm.gap->datasheet_ops_per_second * operations_per_cycle(architecture, precision).value_or(0) /
         operations_per_cycle(architecture, gemm.precision).value();
}

std::vector<AdvertisedStep> steps_down_to(const WorkloadResult& gemm,
                                          const std::optional<sensors::Advertised>& advertised) {
  const std::string headline = advertised ? advertised->precision : "int8";
  const double dense = dense_peak(gemm, workloads::Precision::kInt8) * (headline == "fp4" ? 2 : 1);
  std::vector<AdvertisedStep> steps;
  const auto add = [&](const char* title, const std::string& precision, bool sparse, double left) {
    steps.push_back({title, precision, sparse, steps.empty() ? 1 : left / steps.back().ops_per_second, left});
  };
  if (advertised) {
    add("advertised", headline, true, advertised->ops_per_second);
    if (advertised->dla_ops_per_second > 0)
      add("gpu", headline, true, advertised->ops_per_second - advertised->dla_ops_per_second);
  } else {
    add("gpu", headline, true, dense * kSparseGain);
  }
  add("dense", headline, false, dense);
  if (name(gemm.precision) != headline)
    add("precision", name(gemm.precision), false, gemm.gap->datasheet_ops_per_second);
  return steps;
}

std::string steps_in_words(const std::vector<AdvertisedStep>& steps, const WorkloadResult& gemm) {
  const bool listed = steps.front().name == "advertised";
  std::string text = listed ? fmt::format("This module is advertised at {}.", figure_of(steps.front()))
                            : fmt::format("This GPU's advertised figure is not in jetwatt's table; its peak is {}.",
                                          figure_of(steps.front()));
  for (std::size_t i = 1; i < steps.size(); ++i) {
    const std::string left = in_precision(steps[i].ops_per_second, steps[i].precision);
    if (steps[i].name == "gpu") {
      text += fmt::format(" Without the DLAs, which run no CUDA, {} are left.", left);
    } else if (steps[i].name == "dense") {
      text += fmt::format(" Half of that is zeros that 2:4 pruned weights let it skip: dense, it is {}.", left);
    } else {
      text += fmt::format(" In {} that is {}.", steps[i].precision, left);
    }
  }
  return text + fmt::format(" jetwatt sustained {}, which is {:.0f} % of that.",
                            in_precision(*gemm.ops_per_second, name(gemm.precision)),
                            *gemm.ops_per_second / steps.back().ops_per_second * 100);
}

// Marks the step that the claim is. A figure that the GEMM reached may be the user's own, whatever it resembles.
std::optional<Finding> recognise_claim(double claimed, const WorkloadResult& gemm, std::vector<AdvertisedStep>& steps) {
  const auto is = [&](double figure) { return std::abs(claimed - figure) <= figure * kAdvertisedRounding; };
  if (claimed < *gemm.ops_per_second || is(*gemm.ops_per_second)) return std::nullopt;
  const auto found = [&](const char* conclusion, const std::string& precision, const std::string& what) {
    return Finding{
        "claimed", conclusion,
        fmt::format("Your {} is {}, which is calculated and not measured.", in_precision(claimed, precision), what)};
  };
  for (AdvertisedStep& step : steps) {
    if (step.name == "precision" || !is(step.ops_per_second)) continue;
    step.claimed = true;
    if (step.name == "advertised") return found("advertised", step.precision, "the advertised figure");
    if (step.sparse) return found("sparse_peak", step.precision, "the GPU's own peak in sparse " + step.precision);
    return found("dense_peak", step.precision, "the GPU's peak in dense " + step.precision);
  }
  if (!is(dense_peak(gemm, workloads::Precision::kFp16))) return std::nullopt;
  steps.back().claimed = is(steps.back().ops_per_second);
  return found("fp16_peak", "fp16", "the GPU's peak in dense fp16");
}

// Work per cycle is compared, so that a throttle does not hide what sparsity gives.
Finding sparsity_finding(const Int8Loops& loops) {
  const auto& [sparse, dense] = loops;
  const double per_cycle = sparse->gap->kernel * kSparseGain / dense->gap->kernel;
  return {"sparsity", per_cycle >= 0.9 * kSparseGain ? "doubles" : "less_than_double",
          fmt::format("From registers, int8 gives {} sparse and {} dense: {:.2f} times the rate, and {:.2f} times the "
                      "work in a cycle.{}",
                      in_precision(*sparse->ops_per_second, "int8"), in_precision(*dense->ops_per_second, "int8"),
                      *sparse->ops_per_second / *dense->ops_per_second, per_cycle,
                      mma_sync_is_full_rate(dense->hardware->architecture)
                          ? ""
                          : " Neither loop uses this GPU's full-rate instruction.")};
}

}  // namespace

void add_sparsity_experiments(Plan& plan) {
  const auto registers =
      std::ranges::find_if(plan.phases, [](const auto& phase) { return phase.name == experiment::kRegisters; });
  auto loop = *registers;
  const bool is_int8 = loop.loads.front().precision == workloads::Precision::kInt8;
  if (!is_int8 && plan.claimed_ops_per_second.value_or(0) < kLeastSparseFigure * (1 - kAdvertisedRounding)) return;
  loop.name = kDenseLoop;
  loop.loads.front().precision = workloads::Precision::kInt8;
  const auto dense = is_int8 ? registers : plan.phases.insert(registers + 1, loop);
  loop.name = kSparseLoop;
  loop.loads.front().kind = workloads::LoadKind::kSparseMma;
  plan.phases.insert(dense + 1, loop);
}

std::optional<Int8Loops> int8_loops(const RunResult& run) {
  const auto measured = [&](const char* title) -> const WorkloadResult* {
    const auto* phase = find_experiment(run, title);
    if (phase == nullptr || phase->workloads.empty()) return nullptr;
    const WorkloadResult& loop = phase->workloads.front();
    return loop.precision == workloads::Precision::kInt8 && loop.gap && loop.hardware && loop.ops_per_second ? &loop
                                                                                                             : nullptr;
  };
  Int8Loops loops{measured(kSparseLoop), measured(kDenseLoop)};
  if (loops.dense == nullptr) loops.dense = measured(experiment::kRegisters);
  if (loops.sparse == nullptr || loops.dense == nullptr) return std::nullopt;
  return loops;
}

bool explain_advertised(const RunResult& run, const PhaseResult& subject, Explanation& explanation) {
  const WorkloadResult& gemm = subject.workloads.front();
  if (!gemm.gap || !has_sparse_tensor_cores(gemm.hardware->architecture)) return false;
  // A card beside a Jetson's own GPU is not what the module's figure is about.
  auto steps = steps_down_to(gemm, gemm.hardware->integrated ? subject.conditions.advertised : std::nullopt);
  const auto claimed = explanation.claimed_ops_per_second;
  const auto recognised = claimed ? recognise_claim(*claimed, gemm, steps) : std::nullopt;
  if (recognised) explanation.findings.push_back(*recognised);
  if (recognised || gemm.precision == workloads::Precision::kInt8) {
    explanation.findings.push_back(
        {"advertised", steps.front().name == "advertised" ? "listed" : "unknown", steps_in_words(steps, gemm)});
    explanation.advertised = std::move(steps);
  }
  if (const auto loops = int8_loops(run)) explanation.findings.push_back(sparsity_finding(*loops));
  return recognised.has_value();
}

}  // namespace jetwatt
