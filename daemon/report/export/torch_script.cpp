#include <fmt/format.h>

#include <algorithm>

#include "daemon/analysis/explain/explanation.hpp"
#include "daemon/report/assets.hpp"
#include "daemon/report/run_report.hpp"
#include "daemon/report/words.hpp"
#include "text/input_error.hpp"
#include "text/strings.hpp"

namespace jetwatt::report {
namespace {

std::string python_string(std::string_view words) {
  std::string literal = "\"";
  for (const char character : text::printable(words)) {
    if (character == '"' || character == '\\') literal += '\\';
    literal += character;
  }
  return literal + '"';
}

std::string torch_matrix(workloads::Precision precision, std::int64_t rows, std::int64_t columns) {
  using enum workloads::Precision;
  const std::string random = fmt::format("torch.randn({}, {}, device=\"cuda\"", rows, columns);
  if (precision == kFp32 || precision == kTf32) return random + ")";
  if (precision == kBf16) return random + ", dtype=torch.bfloat16)";
  std::string half = random + ", dtype=torch.float16)";
  if (precision == kInt8) return half + ".mul_(32).round_().clamp_(-127, 127).to(torch.int8)";
  if (precision == kFp8) return half + ".to(torch.float8_e4m3fn)";
  return half;
}

// A function that makes the operands and returns the product to time. BLAS is column-major, so its first operand is
// PyTorch's second, and its m and n are the columns and the rows of PyTorch's output.
std::string torch_function(const std::string& title, workloads::Precision precision, const GemmDetails& gemm) {
  using enum workloads::Precision;
  const auto [columns, rows, depth] = gemm.shape;
  const std::string layout = gemm.layout.value_or("NN");
  const bool linear = layout == "TN" && precision != kInt8 && precision != kFp8 && !gemm.block;
  std::vector<std::string> lines;
  if (precision == kFp32 || precision == kTf32)
    lines.push_back(fmt::format("torch.backends.cuda.matmul.allow_tf32 = {}", precision == kTf32 ? "True" : "False"));
  if (precision == kFp16Acc16)
    lines.emplace_back("torch.backends.cuda.matmul.allow_fp16_accumulation = True  # From PyTorch 2.7.");
  lines.push_back("x = " + (layout.ends_with('T') ? torch_matrix(precision, depth, rows) + ".t()"
                                                  : torch_matrix(precision, rows, depth)));
  lines.push_back("w = " + (layout.starts_with('T') ? torch_matrix(precision, columns, depth) + (linear ? "" : ".t()")
                                                    : torch_matrix(precision, depth, columns)));
  if (gemm.block) {
    lines.push_back(fmt::format("return product_of_blocks(x, w, rows={}, columns={})", gemm.block->n, gemm.block->m));
  } else if (precision == kFp8) {
    lines.emplace_back("one = torch.ones((), device=\"cuda\")");
    lines.emplace_back("return lambda: torch._scaled_mm(x, w, scale_a=one, scale_b=one, out_dtype=torch.float16)");
  } else {
    lines.push_back(fmt::format("return lambda: {}(x, w)", precision == kInt8 ? "torch._int_mm"
                                                           : linear           ? "F.linear"
                                                                              : "torch.matmul"));
  }
  return fmt::format("\n\ndef {}() -> Product:\n    {}\n", title, text::join(lines, "\n    "));
}

// The name of a change's function. It is made of fixed words only.
std::string function_name(const Advice& advice, const WorkloadResult& load) {
  if (advice.topic == "precision")
    return load.precision == workloads::Precision::kFp16Acc16 ? "fp16" : name(load.precision);
  if (advice.topic == "layout") return "transposed";
  return advice.topic == "blocks" ? "in_blocks" : "best_size";
}

}  // namespace

std::string torch_script(const RunResult& run) {
  const PhaseResult* explained = run.explanation ? explained_phase(run) : nullptr;
  if (explained == nullptr)
    throw InputError("--script needs a run of `jetwatt explain` that measured its GEMM, so no script was written");
  const WorkloadResult& subject = explained->workloads.front();
  std::string functions;
  std::string cases;
  std::string notes;
  const auto add_case = [&](const std::string& title, workloads::Precision precision, const GemmDetails& gemm,
                            const std::string& promised) {
    functions += torch_function(title, precision, gemm);
    cases += fmt::format("    (\"{0}\", {0}, 2 * {1} * {2} * {3}, {4}),\n", title, gemm.shape.n, gemm.shape.k,
                         gemm.shape.m, promised);
  };
  const auto add_note = [&](const std::string& words) { notes += fmt::format("    {},\n", python_string(words)); };

  add_case("plain", subject.precision, {.shape = subject.gemm()->shape, .layout = plain_layout(subject.precision)},
           "None");
  for (const Advice& advice : run.explanation->advice) {
    const auto phase =
        std::ranges::find_if(run.phases, [&](const PhaseResult& each) { return each.name == advice.phase; });
    if (phase != run.phases.end() && !phase->workloads.empty() && phase->workloads.front().gemm() != nullptr) {
      const WorkloadResult& load = phase->workloads.front();
      add_case(function_name(advice, load), load.precision, *load.gemm(),
               fmt::format("{:.1f}", (advice.gain_ratio - 1) * 100));
    } else {
      add_note(fmt::format("Not timed here: {} ({}).", advice.text, text::signed_percent(advice.gain_ratio)));
    }
  }
  if (run.explanation->advice.empty()) add_note("jetwatt advised no change.");
  if (run.simulated) add_note("The promised gains are SIMULATED: they come from a model, not from hardware.");

  const std::string source =
      fmt::format("From jetwatt {}{} on {}: {}", run.version, run.simulated ? ", SIMULATED," : "", describe(run.board),
                  name(subject.precision));
  const char* unit = subject.precision == workloads::Precision::kInt8 ? "TOP/s" : "TFLOP/s";
  return filled_asset(
      "torch_advice",
      fmt::format("SOURCE = {}\nGPU = {}\nUNIT = \"{}\"\n{}\n\nCASES: List[Case] = [\n{}]\nNOTES: List[str] = [\n{}]\n",
                  python_string(source), subject.device.gpu, unit, functions, cases, notes));
}

}  // namespace jetwatt::report
