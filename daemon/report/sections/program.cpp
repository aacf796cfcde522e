// What the GPU did for the user's own program, and what held it back.

#include <fmt/core.h>

#include "daemon/report/sections/sections.hpp"
#include "daemon/report/words.hpp"

namespace jetwatt::report {

void add_program(Printer& page, const RunResult& run) {
  if (run.phases.empty()) return;
  const PhaseResult& phase = *run.main_phase();
  const WorkloadResult* workload = phase.workloads.empty() ? nullptr : &phase.workloads.front();
  const bool diagnosed = workload != nullptr && workload->program() != nullptr && workload->diagnosis;
  if (!phase.gpu && !diagnosed) return;
  page.heading(run.phases.size() > 1 ? "What limits the program in " + phase.name : "What limits the program");
  if (const auto& gpu = phase.gpu; gpu && gpu->working_seconds <= 0) {
    return page.paragraph(
        "  ", {"The GPU did no work: if it should have, the program is running on the CPU.", Tone::kWarning});
  }
  if (const auto& gpu = phase.gpu) {
    page.paragraph("  ", fmt::format("Judged over {} of work, apart from {} of start-up and {} idle.",
                                     duration(gpu->working_seconds), duration(gpu->start_up_seconds),
                                     duration(gpu->idle_seconds)));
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
}

}  // namespace jetwatt::report
