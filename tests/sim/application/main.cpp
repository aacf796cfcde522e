// An application for the simulated board. It computes nothing: the board says when each frame would have been done.

#include <fmt/core.h>
#include <getopt.h>
#include <poll.h>
#include <sys/un.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <thread>

#include "tests/sim/link.hpp"
#include "tests/sim/option_number.hpp"
#include "tests/sim/physics/frame.hpp"
#include "workloads/engine.hpp"

namespace jetwatt::sim {
namespace {

using workloads::monotonic_seconds;

constexpr const char* kHelp = R"(Usage: jetwatt-sim-app [OPTION]...

Works the simulated board frame by frame, and counts each frame through StatsD. Run it under jetwatt-sim.
Without --frames or --duration, it runs until it is stopped.

  --frames N          end after so many frames
  --duration SECONDS  start no frame after so long, not counting the start-up
  --start-up SECONDS  wait so long before the first frame, as if loading a model
  --camera RATE       take so many frames a second, and drop those that it is too slow for
  --cpu-ms MS         a frame's time on one CPU core (4)
  --gpu-ms MS         its time computing on the GPU (12)
  --memory-ms MS      its time moving data (7)

The three times are those of an Orin Nano Super at its highest clocks.

Example: jetwatt-sim -- jetwatt exec -- jetwatt-sim-app --frames 500
)";
constexpr const char* kBoardIsGone = "the simulated board is gone: jetwatt-sim has ended";
constexpr double kNever = std::numeric_limits<double>::infinity();
// Enough that the board stays busy while this process waits for a core of the real machine.
constexpr std::int64_t kMostQueuedFrames = 16;

struct Options {
  std::int64_t frames = std::numeric_limits<std::int64_t>::max();
  double seconds = kNever;
  double start_up_seconds = 0;
  std::optional<double> camera_per_second;
  Frame frame;
};

// Empty if help was asked for.
std::optional<Options> read_options(int argc, char** argv) {
  const std::array<option, 9> known{{{"frames", required_argument, nullptr, 'n'},
                                     {"duration", required_argument, nullptr, 'd'},
                                     {"start-up", required_argument, nullptr, 's'},
                                     {"camera", required_argument, nullptr, 'r'},
                                     {"cpu-ms", required_argument, nullptr, 'c'},
                                     {"gpu-ms", required_argument, nullptr, 'g'},
                                     {"memory-ms", required_argument, nullptr, 'm'},
                                     {"help", no_argument, nullptr, 'h'},
                                     {}}};
  const auto part_seconds = [](const char* name) { return option_number(name, optarg, 0, 60'000) / 1e3; };
  Options options;
  Frame& frame = options.frame;
  for (;;) {
    const char* argument = argv[optind];
    switch (getopt_long(argc, argv, "+:h", known.data(), nullptr)) {
      case 'n':
        options.frames = option_integer("--frames", optarg, 1, std::numeric_limits<int>::max());
        break;
      case 'd':
        options.seconds = option_number("--duration", optarg, 0, 1e7);
        break;
      case 's':
        options.start_up_seconds = option_number("--start-up", optarg, 0, 3600);
        break;
      case 'r':
        options.camera_per_second = option_number("--camera", optarg, 0.01, 1000);
        break;
      case 'c':
        frame.cpu_seconds = part_seconds("--cpu-ms");
        break;
      case 'g':
        frame.gpu_seconds = part_seconds("--gpu-ms");
        break;
      case 'm':
        frame.memory_seconds = part_seconds("--memory-ms");
        break;
      case 'h':
        return std::nullopt;
      case ':':
        throw InputError(fmt::format("{} needs a number. See --help", argument));
      default:
        if (argument != nullptr) throw InputError(fmt::format("there is no option {}. See --help", argument));
        if (!frame.is_valid()) throw InputError("--cpu-ms, --gpu-ms and --memory-ms must add up to at least 0.1");
        return options;
    }
  }
}

// Sends to the socket that `jetwatt exec` gives its command, or else to that of the simulated board's daemon.
class FrameCounter {
 public:
  FrameCounter() : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "cannot open a socket") {
    std::string path;
    if (const char* control = std::getenv("JETWATT_SOCKET")) path = std::string(control) + ".statsd";
    if (const char* own = std::getenv("JETWATT_STATSD")) path = own;
    if (path.size() >= sizeof address_.sun_path)
      throw InputError(path + " is too long for a socket: use a shorter one");
    path.copy(address_.sun_path, path.size());
  }

  // Waits while the listener's queue is full, so that no count is lost. That nobody listens is no error.
  void count(std::uint64_t frames) const {
    if (address_.sun_path[0] == '\0') return;
    const std::string line = fmt::format("frame:{}|c", frames);
    TEMP_FAILURE_RETRY(sendto(socket_.number(), line.data(), line.size(), MSG_NOSIGNAL,
                              reinterpret_cast<const sockaddr*>(&address_), sizeof address_));
  }

 private:
  Descriptor socket_;
  sockaddr_un address_{.sun_family = AF_UNIX};
};

Descriptor open_on_board(const Frame& frame) {
  const char* root = std::getenv("JETWATT_ROOT");
  if (root == nullptr) throw InputError("it runs only on a simulated board. Use: jetwatt-sim -- jetwatt-sim-app");
  Descriptor board = connect_to(root);
  send_line(board, fmt::format("{}\n{}\n{}\n{}", kApplicationRequest, frame.cpu_seconds, frame.gpu_seconds,
                               frame.memory_seconds));
  if (receive_packet<int>(board) != 0) throw std::runtime_error(kBoardIsGone);
  return board;
}

bool readable_within(const Descriptor& board, double seconds) {
  pollfd watched{board.number(), POLLIN, 0};
  return poll(&watched, 1, static_cast<int>(std::ceil(1e3 * std::clamp(seconds, 0.0, 1.0)))) > 0;
}

void run_frames(const Options& options) {
  const FrameCounter counter;
  const Descriptor board = open_on_board(options.frame);
  std::this_thread::sleep_for(std::chrono::duration<double>(options.start_up_seconds));

  const double start_seconds = monotonic_seconds();
  const auto elapsed_seconds = [&] { return monotonic_seconds() - start_seconds; };
  std::int64_t started = 0;
  std::int64_t done = 0;
  std::int64_t dropped = 0;
  // When the next frame is there to take. Without a camera, it is as soon as the queue has room.
  const auto next_frame_seconds = [&] {
    if (started == options.frames) return kNever;
    if (!options.camera_per_second && started - done == kMostQueuedFrames) return kNever;
    const double seconds = options.camera_per_second
                               ? static_cast<double>(started + dropped) / *options.camera_per_second
                               : elapsed_seconds();
    if (seconds >= options.seconds) return kNever;
    return seconds;
  };
  for (;;) {
    const double due_seconds = next_frame_seconds();
    const double wait_seconds = due_seconds - elapsed_seconds();
    if (due_seconds == kNever && done == started) break;
    if (readable_within(board, wait_seconds)) {
      const auto batch = receive_packet<workloads::Batch>(board);
      if (!batch) throw std::runtime_error(kBoardIsGone);
      counter.count(batch->verified);
      ++done;
    } else if (wait_seconds <= 0 && started - done == kMostQueuedFrames) {
      ++dropped;
    } else if (wait_seconds <= 0) {
      send_packet(board, 1);
      ++started;
    }
  }
  fmt::print(stderr, "jetwatt-sim-app: {} simulated frames in {:.2f} s, {} dropped\n", done, elapsed_seconds(),
             dropped);
}

}  // namespace
}  // namespace jetwatt::sim

int main(int argc, char** argv) {
  using namespace jetwatt::sim;
  try {
    if (const auto options = read_options(argc, argv)) {
      run_frames(*options);
    } else {
      fmt::print("{}", kHelp);
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "jetwatt-sim-app: {}\n", error.what());
    return dynamic_cast<const jetwatt::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
