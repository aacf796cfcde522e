#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>

#include "daemon/analysis/explain/explanation.hpp"

namespace jetwatt {
namespace {

// Against the rate of the plain product, which ran `first` and `last`, at the time of the change, since the board warms
// during the run. Empty if the gain is within the noise, which is at least the difference between the two plain runs.
std::optional<double> gain_of(const PhaseResult& change, const PhaseResult& first, const PhaseResult& last) {
  const double before = *first.ops_per_second;
  const double after = *last.ops_per_second;
  const double span = last.start_seconds - first.start_seconds;
  const double share = span > 0 ? (change.start_seconds - first.start_seconds) / span : 0;
  const double gain = *change.ops_per_second / (before + share * (after - before));
  return gain >= std::max({kLeastGain, before / after, after / before}) ? std::optional(gain) : std::nullopt;
}

std::string precision_action(workloads::Precision precision) {
  using enum workloads::Precision;
  if (precision == kTf32)
    return "allow tf32, if 10 mantissa bits are enough: `torch.backends.cuda.matmul.allow_tf32 = True`";
  if (precision == kBf16) return "use bf16, if 7 mantissa bits are enough: `x.bfloat16()` and `w.bfloat16()`";
  return "use fp16, if 10 mantissa bits are enough and no value exceeds 65504: `x.half()` and `w.half()`";
}

// BLAS is column-major, so it makes PyTorch's x @ w with w as its first operand and x as its second.
std::string layout_action(const std::string& layout, workloads::Precision precision) {
  if (layout == "TN" && precision != workloads::Precision::kInt8)
    return "store w transposed, as nn.Linear does (layout TN): `wt = w.t().contiguous()` once, then `F.linear(x, wt)`";
  const char* operand = layout == "TN" ? "w" : "x";
  return fmt::format("store {0} transposed (layout {1}): `{2} = {2}.t().contiguous().t()` once{3}",
                     layout == "TT" ? "x and w" : operand, layout, operand,
                     layout == "TT" ? ", and the same for w" : "");
}

// Empty unless the experiment really differs from the plain product in one thing.
std::optional<Advice> action_of(const WorkloadResult& changed, const WorkloadResult& plain) {
  const GemmDetails& gemm = *changed.gemm();
  std::vector<Advice> actions;
  if (changed.precision != plain.precision)
    actions.push_back({.text = precision_action(changed.precision), .topic = "precision"});
  if (gemm.layout && gemm.layout != plain.gemm()->layout)
    actions.push_back({.text = layout_action(*gemm.layout, changed.precision), .topic = "layout"});
  if (gemm.block) {
    actions.push_back(
        {.text = fmt::format(
             "make the output in blocks: `torch.matmul(x[i:i+{0}], w[:, j:j+{1}], out=y[i:i+{0}, j:j+{1}])`",
             gemm.block->n, gemm.block->m),
         .topic = "blocks"});
  }
  if (gemm.shape != plain.gemm()->shape) {
    actions.push_back({.text = fmt::format("if the size is yours to choose, make x {0}x{1} and w {1}x{2}", gemm.shape.n,
                                           gemm.shape.k, gemm.shape.m),
                       .topic = "shape"});
  }
  return actions.size() == 1 ? std::optional(actions.front()) : std::nullopt;
}

void advise_on_program(std::vector<Advice>& all, const RunResult& run) {
  const auto* first = find_experiment(run, experiment::kSubjectDefault);
  const auto* last = find_experiment(run, experiment::kDefaultAgain);
  if (first == nullptr || last == nullptr || first->doubts.load || last->doubts.load) return;
  std::optional<Advice> layout;
  for (const PhaseResult& change : std::span(first + 1, last)) {
    if (find_experiment(run, change.name) == nullptr || change.doubts.load) continue;
    const auto gain = gain_of(change, *first, *last);
    auto advice = action_of(change.workloads.front(), first->workloads.front());
    if (!gain || !advice) continue;
    advice->gain_ratio = *gain;
    advice->phase = change.name;
    if (advice->topic != "layout") {
      all.push_back(*advice);
    } else if (!layout || *gain >= layout->gain_ratio * kLeastGain) {
      layout = advice;  // The easiest to adopt ran first, so a later one must clearly beat it.
    }
  }
  if (layout) all.push_back(*layout);
}

void advise_on_settings(std::vector<Advice>& all, const PhaseResult& subject, std::vector<SweptMode> modes) {
  std::erase_if(modes, [&](const auto& mode) { return mode.shape != subject.workloads.front().gemm()->shape; });
  const auto present_mode = [&](std::optional<bool> pinned) {
    return std::ranges::find_if(modes, [&](const auto& mode) {
      return mode.power_mode == subject.conditions.power_mode && mode.clocks_pinned == pinned;
    });
  };
  const auto present = present_mode(subject.conditions.clocks_pinned);
  if (present == modes.end()) return;
  const auto advise = [&](const SweptMode& changed, const char* topic, std::string text) {
    const double gain = changed.ops_per_second / present->ops_per_second;
    if (gain >= kLeastGain) all.push_back({std::move(text), gain, topic});
  };
  const auto fastest = std::ranges::max_element(modes, {}, [&](const auto& mode) {
    return mode.run_id == present->run_id && mode.clocks_pinned == present->clocks_pinned ? mode.ops_per_second : 0;
  });
  advise(*fastest, "mode",
         fmt::format("change to power mode {} with `sudo nvpmodel -m ID`, if the supply and cooling allow; run {} "
                     "measured this with the tuned load",
                     fastest->power_mode, present->run_id));
  if (const auto pinned = present_mode(true); pinned != modes.end()) {
    advise(*pinned, "clocks",
           fmt::format("pin the clocks with `sudo jetson_clocks`; runs {} and {} measured this with the tuned load",
                       present->run_id, pinned->run_id));
  }
}

}  // namespace

std::vector<SweptMode> swept_modes(const std::vector<RunResult>& sweeps, const workloads::Load& subject) {
  std::vector<SweptMode> modes;
  for (const RunResult& run : sweeps) {
    if (run.verdict != Verdict::kPass || !run.id) continue;
    for (const PhaseResult& phase : run.phases) {
      const Conditions& conditions = phase.conditions;
      if (!phase.settled || phase.workloads.size() != 1 || !conditions.power_mode ||
          !conditions.clocks_pinned.has_value())
        continue;
      const WorkloadResult& load = phase.workloads.front();
      if (load.gemm() == nullptr || load.device.label() != subject.device_label() ||
          load.precision != subject.precision || load.data != subject.data || load.ops_per_second.value_or(0) <= 0 ||
          modes.size() == kMostPhases)
        continue;
      modes.push_back(
          {*run.id, *conditions.power_mode, *conditions.clocks_pinned, load.gemm()->shape, *load.ops_per_second});
    }
  }
  return modes;
}

std::vector<Advice> advice_for(const RunResult& run, const std::vector<SweptMode>& modes) {
  std::vector<Advice> all;
  advise_on_program(all, run);
  advise_on_settings(all, *explained_phase(run), modes);
  std::ranges::stable_sort(all, std::greater{}, &Advice::gain_ratio);
  return all;
}

}  // namespace jetwatt
