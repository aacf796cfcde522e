#include <algorithm>
#include <limits>

#include "tests/sim/clock_paths.hpp"
#include "tests/sim/option_number.hpp"
#include "tests/sim/tools/mode_file.hpp"
#include "tests/sim/tools/tools.hpp"

namespace jetwatt::sim {
namespace {

// The one status of failure that has been seen from the real program.
constexpr int kNvpmodelFailed = 234;

struct ModeRequest {
  std::optional<int> id;
  bool query = false;
  bool parse = false;
  bool verbose = false;
  bool force = false;
  std::optional<std::filesystem::path> file;  // On this machine, not on the board.
};

ModeRequest read_mode_request(const std::vector<std::string>& arguments) {
  const std::string usage = "use: nvpmodel -m ID | -q | -p [-f FILE] [--verbose] [--force]";
  ModeRequest request;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const bool has_value = i + 1 < arguments.size();
    if ((word == "-m" || word == "--mode") && has_value) {
      request.id = option_integer(word, arguments[++i], 0, std::numeric_limits<int>::max());
    } else if ((word == "-f" || word == "--conf") && has_value) {
      request.file = arguments[++i];
    } else if (word == "-q" || word == "--query") {
      request.query = true;
    } else if (word == "-p" || word == "--parse") {
      request.parse = true;
    } else if (word == "--verbose") {
      request.verbose = true;
    } else if (word == "--force") {
      request.force = true;
    } else {
      throw InputError(usage);
    }
  }
  if (!request.id && !request.query && !request.parse) throw InputError(usage);
  return request;
}

std::vector<DeclaredMode> read_modes(const std::filesystem::path& file) {
  const auto content = file_text(file);
  if (!content) throw std::runtime_error("cannot read " + file.string());
  try {
    return parse_mode_file(*content);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", file.string(), error.what()));
  }
}

DeclaredMode find_mode(const std::filesystem::path& file, std::int64_t id) {
  for (const DeclaredMode& mode : read_modes(file)) {
    if (mode.id == id) return mode;
  }
  throw std::runtime_error(fmt::format("{} declares no mode {}", file.string(), id));
}

void refuse_new_gating(const BoardAccess& board, const DeclaredMode& mode, bool force) {
  const auto differs = [&](const ModeLine& line) {
    return line.argument.ends_with("_PG_MASK") && board.read(line.path) != line.value;
  };
  if (std::none_of(mode.lines.begin(), mode.lines.end(), differs)) return;
  fmt::print("NVPM WARN: Reboot required for changing to this power mode: {}\n", mode.id);
  const std::string answer = force ? "yes" : ask("NVPM WARN: enter YES or yes to reboot now:");
  if (answer != "YES" && answer != "yes") throw std::runtime_error("the reboot was declined, so nothing has changed");
  throw std::runtime_error(fmt::format(
      "a Jetson would reboot now. The simulated board cannot: start one with `jetwatt-sim --mode {}`", mode.id));
}

// A file under the root is recorded by its path on the board, where jetwatt looks for it.
void record_chosen_file(const BoardAccess& board, const std::optional<std::filesystem::path>& file) {
  if (!file) {
    std::filesystem::remove(board.file(paths::kChosenModeFile));
    return;
  }
  const std::string path = std::filesystem::canonical(*file);
  const std::string root = std::filesystem::canonical(board.root());
  replace_file(board.file(paths::kChosenModeFile), path.starts_with(root + '/') ? path.substr(root.size()) : path);
}

void enter_mode(const BoardAccess& board, const ModeRequest& request, const DeclaredMode& mode) {
  board.require_root();
  refuse_new_gating(board, mode, request.force);
  for (const ModeLine& line : mode.lines) board.write(line.path, line.value);
  record_chosen_file(board, request.file);
  replace_file(board.file(paths::kModeStatus), fmt::format("pmode:{:04}", mode.id));
}

// The one that the id in the status file refers to.
std::filesystem::path file_in_force(const BoardAccess& board) {
  const std::string chosen = board.read(paths::kChosenModeFile);
  if (chosen.empty()) return board.file(paths::kModeFile);
  return std::filesystem::exists(board.file(chosen)) ? board.file(chosen) : std::filesystem::path(chosen);
}

void print_present_mode(const BoardAccess& board, const ModeRequest& request) {
  const std::string status = board.read(paths::kModeStatus);
  const auto id = text::parse_integer(text::split(status, ':').back());
  if (!id) {
    fmt::print("NVPM WARN: power mode is not set!\n");
    return;
  }
  const DeclaredMode mode = find_mode(request.file.value_or(file_in_force(board)), *id);
  fmt::print("NV Power Mode: {}\n{}\n", mode.name, mode.id);
  if (!request.verbose) return;
  for (const ModeLine& line : mode.lines) {
    fmt::print("NVPM VERB: PARAM {}: ARG {}: PATH {}: REAL_VAL: {} CONF_VAL: {}\n", line.parameter, line.argument,
               line.path, board.read(line.path), line.value);
  }
}

void check_mode_file(const std::filesystem::path& file, bool verbose) {
  for (const DeclaredMode& mode : read_modes(file)) {
    if (!verbose) continue;
    fmt::print("NVPM VERB: POWER_MODEL: ID={} NAME={}\n", mode.id, mode.name);
    for (const ModeLine& line : mode.lines) {
      fmt::print("NVPM VERB: {} {} {} {}\n", line.parameter, line.argument, line.path, line.value);
    }
  }
}

}  // namespace

int nvpmodel(const BoardAccess& board, const std::vector<std::string>& arguments) {
  try {
    const ModeRequest request = read_mode_request(arguments);
    const std::filesystem::path file = request.file.value_or(board.file(paths::kModeFile));
    if (request.parse) check_mode_file(file, request.verbose);
    if (request.id) enter_mode(board, request, find_mode(file, *request.id));
    if (request.query) print_present_mode(board, request);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "NVPM ERROR: {}\n", error.what());
    return kNvpmodelFailed;
  }
}

}  // namespace jetwatt::sim
