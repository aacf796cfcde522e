// A soak of a simulated Orin in virtual time, written to a history: its peak memory and the history's size.
//
//   long-soak HOURS STATE_DIR

#include <fmt/core.h>
#include <sys/resource.h>

#include <filesystem>
#include <random>

#include "daemon/model/run_json.hpp"
#include "daemon/store/history/history.hpp"
#include "tests/sim/physics/boards.hpp"
#include "tests/sim/virtual/plans.hpp"
#include "tests/sim/virtual/virtual_host.hpp"
#include "text/strings.hpp"

namespace jetwatt {
namespace {

// The daemon commits each sample alone. That stores the same rows, but here it would take an hour of fsync.
constexpr std::size_t kSamplesPerCommit = 100;

// The model has three zones, and an AGX Orin eleven. Noise keeps the added ones from being cheap to store.
void add_other_zones(Sample& sample, std::mt19937& random) {
  std::uniform_real_distribution<double> noise(0, 0.5);
  for (const char* zone : {"cv0", "cv1", "cv2", "soc0", "soc1", "soc2", "tboard", "tdiode"}) {
    const double mean = sample.zone_celsius["gpu"].mean - 2 - noise(random);
    sample.zone_celsius[zone] = {sample.seconds, mean, mean - noise(random), mean + noise(random)};
  }
}

RunResult soak_into(const std::string& state_dir, double hours, std::size_t& samples) {
  History history(state_dir);
  const auto id = history.begin_run("soak", 0, "{}");
  sim::Parameters board = sim::healthy_board(sim::Module::kAgxOrin);
  board.monitor.read_as_root = true;
  sim::VirtualHost host(board);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<Sample> pending;
  host.on_sample = [&](const Sample& sample) {
    add_other_zones(pending.emplace_back(sample), random);
    if (++samples % kSamplesPerCommit == 0) history.append(id, std::exchange(pending, {}));
  };
  RunResult run = host.run(sim::soak_plan(hours * 3600));
  history.append(id, pending);
  run.id = id;
  history.save_run(id, run_json(run), true);
  return run;
}

}  // namespace
}  // namespace jetwatt

int main(int argc, char** argv) try {
  const auto hours = argc == 3 ? jetwatt::text::parse_number(argv[1]) : std::nullopt;
  if (!hours) throw std::runtime_error("usage: long-soak HOURS STATE_DIR");
  std::size_t samples = 0;
  const auto run = jetwatt::soak_into(argv[2], *hours, samples);
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(argv[2])) bytes += file.file_size();
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("simulated {} h: {}, {} samples, {:.1f} MB stored, {} bytes a sample, peak memory {} KiB\n", *hours,
             name(run.verdict.value()), samples, static_cast<double>(bytes) / 1e6,
             bytes / std::max<std::size_t>(samples, 1), usage.ru_maxrss);
  return run.verdict == jetwatt::Verdict::kPass ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
