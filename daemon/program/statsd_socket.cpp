#include "daemon/program/statsd_socket.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "daemon/os/unix_socket.hpp"

namespace jetwatt {
namespace {

// A flood gets this much of each turn of the loop. The rest waits in the kernel, which then holds the sender back.
constexpr int kDatagramsInATurn = 16;

ino_t inode_at(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

StatsdSocket::StatsdSocket(Loop& loop, std::string path, std::function<void(const Tally&)> on_counts)
    : path_(std::move(path)),
      on_counts_(std::move(on_counts)),
      descriptor_(receive_at(path_)),
      inode_(inode_at(path_)),
      waiter_(loop, descriptor_, [this] { read(kDatagramsInATurn); }) {}

StatsdSocket::~StatsdSocket() {
  // A daemon that started during a `profile` has taken the path over.
  if (inode_at(path_) == inode_) unlink(path_.c_str());
}

void StatsdSocket::drain() {
  constexpr int kLongestQueue = 1024;  // Twice net.unix.max_dgram_qlen as systemd sets it.
  read(kLongestQueue);
}

void StatsdSocket::read(int most_datagrams) {
  std::array<char, kLongestDatagram + 1> datagram{};
  Tally counted;
  for (int i = 0; i < most_datagrams; ++i) {
    const auto length = recv(descriptor_, datagram.data(), datagram.size(), 0);
    if (length < 0) break;
    add_statsd_lines({datagram.data(), static_cast<std::size_t>(length)}, counted);
    // Passed on one by one, so that a datagram full of new names costs the next one nothing.
    if (!counted.empty()) on_counts_(std::exchange(counted, {}));
  }
}

CommandStatsd::Folder::Folder() : path(std::filesystem::temp_directory_path() / "jetwatt-XXXXXX") {
  // The command may become another user, as under sudo.
  if (mkdtemp(path.data()) == nullptr || chmod(path.c_str(), 0711) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot create " + path);
}

CommandStatsd::Folder::~Folder() {
  rmdir(path.c_str());
}

CommandStatsd::CommandStatsd(Loop& loop, PassOn pass_on) : pass_on_(std::move(pass_on)), pause_(loop) {
  socket_.emplace(loop, path(), [this](const Tally& counted) {
    batch_.add(counted);
    counted_at_ = now();
    if (!pausing_) pass_batch();
  });
}

void CommandStatsd::pass_batch() {
  constexpr Seconds kBetweenBatches{0.02};
  pausing_ = !batch_.empty();
  if (!pausing_) return;
  if (pass_on_(batch_, counted_at_)) batch_ = {};
  pause_.after(kBetweenBatches, [this] { pass_batch(); });
}

void CommandStatsd::finish(const std::function<void(const Tally&, Instant)>& pass_on) {
  socket_->drain();
  socket_.reset();
  pause_.cancel();
  if (!batch_.empty()) pass_on(batch_, counted_at_);
}

}  // namespace jetwatt
