// What the GPU did for the user's own program, and what held it back.

#include <fmt/core.h>

#include "daemon/analysis/run_types.hpp"
#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {
namespace {

void add_working_part(Printer& page, const GpuResult& gpu) {
  // Less than this, in all, is no kernel of a program's.
  constexpr double kLeastBusySeconds = 1e-3;
  // The ends of the working part can lack a reading or two.
  constexpr double kWholeRatio = 0.9;
  if (const double busy_seconds = gpu.busy_ratio * gpu.idle_seconds; gpu.working_seconds <= 0) {
    if (busy_seconds < kLeastBusySeconds)
      return page.paragraph("  ", {"The GPU did no work, and the CPU did not work for long either.", Tone::kWarning});
    return page.paragraph(
        "  ",
        {fmt::format("Nothing is judged: the GPU had work for only {:.3f} s of {}. Let the program work for longer.",
                     busy_seconds, duration(gpu.idle_seconds)),
         Tone::kWarning});
  }
  std::string line =
      fmt::format("Judged over {} of work, apart from {} of start-up and {} idle.", duration(gpu.working_seconds),
                  duration(gpu.start_up_seconds), duration(gpu.idle_seconds));
  // Runs of earlier releases do not have this figure.
  if (gpu.counted_seconds > 0 && gpu.counted_seconds < kWholeRatio * gpu.working_seconds)
    line += fmt::format(" The counters were read for {} of that work.", duration(gpu.counted_seconds));
  page.paragraph("  ", line);
}

}  // namespace

void add_program(Printer& page, const RunResult& run) {
  if (run.phases.empty()) return;
  const PhaseResult& phase = *run.main_phase();
  const WorkloadResult* workload = phase.workloads.empty() ? nullptr : &phase.workloads.front();
  const bool diagnosed = workload != nullptr && workload->program() != nullptr && workload->diagnosis;
  if (!phase.gpu && !diagnosed && !(is_one_program(run) && phase.answer)) return;
  page.heading(run.phases.size() > 1 ? "What limits the program in " + phase.name : "What limits the program");
  if (phase.gpu) add_working_part(page, *phase.gpu);
  if (!phase.gpu && !diagnosed) {
    page.paragraph("  ",
                   "No limiter is named. The GPU's hardware counters were not read, and the GPU's load, the threads "
                   "and the board show no cause without them.");
  }
  if (!diagnosed) return;
  if (workload->gap && workload->hardware) {
    add_waterfall(page, *workload, phase.conditions, std::nullopt);
    page.paragraph(
        "  ", {fmt::format(
                   "Rates are of the tensor cores in {}. The counters cannot tell the precision: --precision names it.",
                   name(workload->precision == workloads::Precision::kFp32 ? workloads::Precision::kTf32
                                                                           : workload->precision)),
               Tone::kFaint});
    page.gap();
  }
  add_limiter(page, *workload, "  ");
  for (const auto& [framework, remedy] : workload->program()->framework_remedies)
    page.paragraph(fmt::format("      {}: ", framework), remedy);
  for (const auto& [cause, remedy] : workload->diagnosis->remedies) {
    if (workload->limiter && cause != name(*workload->limiter))
      page.paragraph(fmt::format("    For {}: ", limiter_words(cause)), remedy);
  }
}

}  // namespace jetwatt::report
