#include <fmt/core.h>
#include <getopt.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <limits>
#include <set>

#include "tests/sim/child.hpp"
#include "tests/sim/live_board.hpp"
#include "tests/sim/mode_tools.hpp"
#include "tests/sim/option_number.hpp"
#include "tests/sim/physics/boards.hpp"
#include "tests/support/scratch.hpp"
#include "text/input_error.hpp"

namespace jetwatt::sim {
namespace {

namespace fs = std::filesystem;

constexpr const char* kUsage = "jetwatt-sim [OPTION]... -- COMMAND";
constexpr const char* kHelp = R"(Usage: {}

Runs COMMAND on a simulated Jetson, and returns its exit status. No figure from it is a measurement.

  --board NAME  orin-nano-super (the default) or agx-orin
  --mode ID     the power mode to start in; the default is the fastest
  --dynamic-clocks
                start with the clocks left to their governors, and not pinned
  --ambient CELSIUS
                the temperature of the air; the default is 25
  --no-fan      a large heat sink in place of the fan
  --application NAME
                steady            a program outside jetwatt works the GPU hard
                on-and-off        it does so for 20 s in every 40 s
  --fault NAME  over-current      the load reaches the current limit
                supply-sag        the supply has too much resistance
                fan-stall         the fan stands still on a warm board
                mode-not-applied  the GPU is capped lower than the mode says
                contention        another program takes a third of the GPU
                slow-kernel       the library's kernels are half as fast
                wrong-result      products are wrong after 3 s of load
                gpu-hang          the GPU hangs after 3 s of load

Faults act on the application too, and can be combined.
COMMAND finds the board's nvpmodel and jetson_clocks in PATH, and jetwatt-sim-app,
an application that counts its frames.

Examples: jetwatt-sim -- jetwatt soak --duration 10s
          jetwatt-sim --application steady --fault over-current -- jetwatt daemon
          jetwatt-sim -- jetwatt curve --modes -- jetwatt-sim-app --frames 500
)";

struct BoardOptions {
  Module module = Module::kOrinNanoSuper;
  std::optional<int> mode;
  bool pinned = true;
  std::optional<double> ambient_celsius;
  bool has_fan = true;
  Application application = Application::kNone;
  std::set<Fault> faults;
};

Parameters parameters_of(const BoardOptions& options) {
  Parameters parameters = healthy_board(options.module);
  if (options.mode) {
    parameters.declared_mode = mode_index(options.module, *options.mode);
    apply_mode(parameters, modes_of(options.module)[parameters.declared_mode]);
  }
  if (!options.pinned) unpin_clocks(parameters);
  if (options.ambient_celsius) parameters.heat.ambient_celsius = *options.ambient_celsius;
  if (!options.has_fan) remove_fan(parameters);
  parameters.application = options.application;
  for (const Fault fault : options.faults) add_fault(parameters, fault);
  return parameters;
}

struct Request {
  Parameters parameters;
  char** command = nullptr;
};

// Empty if help was asked for.
std::optional<Request> read_arguments(int argc, char** argv) {
  const std::array<option, 9> options{{{"application", required_argument, nullptr, 'a'},
                                       {"board", required_argument, nullptr, 'b'},
                                       {"fault", required_argument, nullptr, 'f'},
                                       {"mode", required_argument, nullptr, 'm'},
                                       {"dynamic-clocks", no_argument, nullptr, 'd'},
                                       {"ambient", required_argument, nullptr, 't'},
                                       {"no-fan", no_argument, nullptr, 'n'},
                                       {"help", no_argument, nullptr, 'h'},
                                       {}}};
  BoardOptions board;
  for (;;) {
    const char* argument = argv[optind];
    switch (getopt_long(argc, argv, "+:h", options.data(), nullptr)) {
      case 'a':
        board.application = parse<Application>(optarg);
        break;
      case 'b':
        board.module = parse<Module>(optarg);
        break;
      case 'f':
        board.faults.insert(parse<Fault>(optarg));
        break;
      case 'm':
        board.mode = option_integer("--mode", optarg, 0, std::numeric_limits<int>::max());
        break;
      case 'd':
        board.pinned = false;
        break;
      case 't':
        board.ambient_celsius = option_number("--ambient", optarg, -40, 85);
        break;
      case 'n':
        board.has_fan = false;
        break;
      case 'h':
        return std::nullopt;
      case ':':
        throw InputError(fmt::format("{} needs a value. Use: {}", argument, kUsage));
      case '?':
        throw InputError(fmt::format("there is no option {}. Use: {}", argument, kUsage));
      default:
        if (optind == argc) throw InputError(fmt::format("no command was given. Use: {}", kUsage));
        return Request{parameters_of(board), argv + optind};
    }
  }
}

std::string variable_or(const char* variable, const std::string& fallback) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : fallback;
}

void set_environment(const fs::path& scratch, const fs::path& root, const fs::path& programs) {
  setenv("JETWATT_ROOT", root.c_str(), 1);
  setenv("JETWATT_WORKER", (programs / "jetwatt-sim-worker").c_str(), 1);
  setenv("JETWATT_SOCKET", variable_or("JETWATT_SOCKET", scratch / "control.sock").c_str(), 1);
  setenv("JETWATT_STATE_DIR", variable_or("JETWATT_STATE_DIR", scratch / "state").c_str(), 1);
  // The board's own tools come before those of a real Jetson.
  const std::string path = fmt::format("{0}:{1}/usr/sbin:{1}/usr/bin:{2}", programs.string(), root.string(),
                                       variable_or("PATH", "/usr/bin:/bin"));
  setenv("PATH", path.c_str(), 1);
}

int simulate(const Request& request) {
  // First, so that no signal leaves the scratch folder behind.
  Child child;
  const testing::Scratch scratch;
  const fs::path folder = fs::absolute(scratch.path());
  const fs::path root = folder / "root";
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  // As on a Jetson, every user can read the board, and only its owner can change it.
  const mode_t inherited_mask = umask(022);
  LiveBoard board(request.parameters, root);
  install_mode_tools(request.parameters, root, programs / "jetwatt-sim-tools");
  umask(inherited_mask);
  fs::permissions(folder, fs::perms{0711});
  set_environment(folder, root, programs);
  child.start(request.command);
  for (;;) {
    board.run_until_readable(child.descriptor());
    if (const auto status = child.attend()) return *status;
  }
}

}  // namespace
}  // namespace jetwatt::sim

int main(int argc, char** argv) {
  using namespace jetwatt::sim;
  try {
    if (const auto request = read_arguments(argc, argv)) return simulate(*request);
    fmt::print(kHelp, kUsage);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "jetwatt-sim: {}\n", error.what());
    return dynamic_cast<const jetwatt::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
