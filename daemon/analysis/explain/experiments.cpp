#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/explain/explanation.hpp"

namespace jetwatt {
namespace {

std::string experiment_title(std::string_view pattern, workloads::Precision subject) {
  const auto twin = twin_of(subject);
  return fmt::format(fmt::runtime(pattern), name(subject), twin ? name(*twin) : "");
}

// For a product that the tuner left whole: the largest block that splits it.
std::optional<workloads::Block> usual_block(const workloads::Shape& shape) {
  for (const std::int64_t side : {4096, 2048}) {
    if (const auto block = block_within(shape, workloads::Block{side, side})) return block;
  }
  return std::nullopt;
}

// The library's first choice for the plain product, then for each change to it, and then for the plain product again.
void add_changes(Plan& plan, const workloads::Load& subject, double seconds_each) {
  using namespace experiment;
  using namespace workloads;
  using enum Precision;
  const Precision precision = subject.precision;
  const auto add = [&](const char* title) -> Load& {
    plan.phases.push_back({.name = experiment_title(title, precision),
                           .seconds = seconds_each,
                           .loads = {subject},
                           .repeats = experiment_title(kSubject, precision)});
    Load& load = plan.phases.back().loads.front();
    load.tune = Tune::kOff;
    load.layout = plain_layout(precision);
    return load;
  };
  add(kSubjectDefault);
  if (const auto twin = twin_of(precision)) add(kTwinDefault).precision = *twin;
  if (precision == kFp32) add(kNarrower[0]).precision = kTf32;
  if (precision == kFp32 || precision == kTf32) {
    add(kNarrower[1]).precision = kFp16;
    add(kNarrower[2]).precision = kBf16;
  }
  if (precision != kFp8) {
    for (const std::string title : kLayouts) add(title.c_str()).layout = title.substr(title.size() - 2);
  }
  // PyTorch's 8-bit products cannot write into a part of their output.
  if (const auto block = usual_block(subject.shape); block && precision != kInt8 && precision != kFp8)
    add(kBlocks).block = block;
  if (subject.sizing != Sizing::kAuto) {
    add(kBestSize).sizing = Sizing::kAuto;
    plan.phases.back().repeats.clear();
  }
  add(kDefaultAgain);
}

}  // namespace

const char* plain_layout(workloads::Precision precision) {
  return precision == workloads::Precision::kFp8 ? "TN" : "NN";
}

std::optional<workloads::Precision> twin_of(workloads::Precision precision) {
  using enum workloads::Precision;
  if (precision != kFp16 && precision != kBf16) return std::nullopt;
  return precision == kFp16 ? kBf16 : kFp16;
}

Plan explain_plan(const workloads::Load& subject, double seconds_each) {
  using namespace experiment;
  using namespace workloads;
  Plan plan{.kind = RunKind::kExplain, .name = "explain"};
  const auto add = [&](const char* title, const char* repeats) -> Load& {
    plan.phases.push_back({.name = experiment_title(title, subject.precision),
                           .seconds = seconds_each,
                           .loads = {subject},
                           .repeats = experiment_title(repeats, subject.precision)});
    return plan.phases.back().loads.front();
  };
  const auto vary = [&](const char* title, Precision precision, Data data) -> Load& {
    Load& load = add(title, kSubject);
    load.precision = precision;
    load.data = data;
    load.tune = Tune::kQuick;  // Pins the subject's algorithm, even where that was not tuned.
    return load;
  };
  const auto twin = twin_of(subject.precision);
  plan.phases.push_back({.name = kIdle, .seconds = std::min(seconds_each, 5.0)});
  add(kSubject, "");
  if (twin) vary(kTwin, *twin, subject.data);
  vary(kSubjectZeros, subject.precision, Data::kZeros);
  if (twin) vary(kTwinZeros, *twin, Data::kZeros);
  add(kCache, "").sizing = Sizing::kCache;
  add(kRegisters, "").kind = LoadKind::kMma;
  add(kBandwidth, "").kind = LoadKind::kBandwidth;
  add_changes(plan, subject, seconds_each);
  // Shows how far the board drifted as it warmed.
  vary(kSubjectAgain, subject.precision, subject.data);
  return plan;
}

const PhaseResult* find_experiment(const RunResult& run, std::string_view pattern) {
  // The subject is the first phase with a load.
  const auto subject = std::ranges::find_if(run.phases, [](const auto& phase) { return !phase.workloads.empty(); });
  const std::string title = experiment_title(
      pattern, subject != run.phases.end() ? subject->workloads.front().precision : workloads::Precision::kFp16);
  const auto found = std::find_if(run.phases.begin(), run.phases.end(), [&](const auto& phase) {
    return phase.name == title && phase.settled && !phase.skipped &&
           (phase.workloads.empty() || phase.products_verified > 0);
  });
  return found == run.phases.end() ? nullptr : &*found;
}

const PhaseResult* explained_phase(const RunResult& run) {
  const auto* again = find_experiment(run, experiment::kSubjectAgain);
  const auto* phase = again != nullptr ? again : find_experiment(run, experiment::kSubject);
  return phase != nullptr && !phase->workloads.empty() && phase->workloads.front().gemm() != nullptr ? phase : nullptr;
}

}  // namespace jetwatt
