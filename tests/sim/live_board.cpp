#include "tests/sim/live_board.hpp"

#include <poll.h>

#include <algorithm>
#include <string_view>

#include "tests/sim/link.hpp"
#include "text/strings.hpp"

namespace jetwatt::sim {
namespace {

// The files are never older than this, which is small beside the monitor's filter.
constexpr double kRefreshSeconds = 0.025;

}  // namespace

LiveBoard::LiveBoard(const Parameters& parameters, const std::filesystem::path& root)
    : machine_(parameters, workloads::monotonic_seconds()),
      tree_(parameters, root),
      clocks_(parameters, root, machine_),
      listener_(listen_in(root)) {
  catch_up();
}

void LiveBoard::run_until_readable(int descriptor) {
  std::vector<pollfd> watched;
  do {
    watched = {{descriptor, POLLIN, 0}, {listener_.number(), POLLIN, 0}};
    for (const auto& entry : workers_) watched.push_back({entry.first, POLLIN, 0});
    const double wait_seconds = std::min(kRefreshSeconds, machine_.seconds_to_next_finish());
    const timespec timeout{0, static_cast<long>(wait_seconds * 1e9)};
    if (ppoll(watched.data(), watched.size(), &timeout, nullptr) < 0 && errno != EINTR) throw_errno("cannot poll");

    catch_up();
    for (std::size_t i = 2; i < watched.size(); ++i) {
      if (watched[i].revents == 0) continue;
      const int id = watched[i].fd;
      Worker& worker = workers_.at(id);
      if (worker.admitted ? take_batch(worker) : admit(worker)) continue;
      machine_.close(id);
      workers_.erase(id);
    }
    if (watched[1].revents != 0) {
      Descriptor link(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC), "cannot accept a worker");
      const int id = link.number();
      workers_.emplace(id, Worker{std::move(link)});
    }
  } while (watched[0].revents == 0);
}

void LiveBoard::catch_up() {
  for (const Finished& finished : machine_.step(workloads::monotonic_seconds() - machine_.now_seconds())) {
    send_packet(workers_.at(finished.id).link, finished.batch);
  }
  clocks_.take_writes();
  const Sensed sensed = machine_.sense();
  tree_.show(sensed);
  clocks_.show(sensed);
}

bool LiveBoard::admit(Worker& worker) {
  const std::string line = receive_line(worker.link);
  if (line.empty()) return false;
  const auto fields = text::split(line, '\n');
  if (fields.size() == 3 && fields[0] == kWriteRequest) {
    send_packet(worker.link,
                peer_is_trusted(worker.link) ? clocks_.write(std::string(fields[1]), std::string(fields[2])) : EACCES);
  } else if (fields.size() == 4 && fields[0] == kApplicationRequest) {
    const auto seconds = [&](std::size_t field) { return text::parse_number(fields[field]).value_or(-1); };
    worker.admitted = admit_application(worker, {seconds(1), seconds(2), seconds(3)});
  } else {
    worker.admitted = admit_load(worker, line);
  }
  return worker.admitted;
}

bool LiveBoard::admit_load(const Worker& worker, const std::string& line) {
  using namespace workloads;
  try {
    send_line(worker.link, encode(machine_.open(worker.link.number(), std::get<Start>(decode_command(line)).load)));
    return true;
  } catch (const LoadError& error) {
    send_line(worker.link, encode(Failure{error.kind(), error.what()}));
  } catch (const std::exception& error) {
    send_line(worker.link, encode(Failure{FailureKind::kFault, error.what()}));
  }
  return false;
}

bool LiveBoard::admit_application(const Worker& worker, const Frame& frame) {
  if (frame.is_valid()) machine_.open_application(worker.link.number(), frame);
  send_packet(worker.link, frame.is_valid() ? 0 : EINVAL);
  return frame.is_valid();
}

bool LiveBoard::take_batch(const Worker& worker) {
  const auto products = receive_packet<int>(worker.link);
  if (!products || *products < 1) return false;
  machine_.submit(worker.link.number(), *products);
  return true;
}

}  // namespace jetwatt::sim
