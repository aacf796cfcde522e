#include "daemon/os/unix_socket.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

#include <cstring>
#include <filesystem>

#include "daemon/os/asio.hpp"
#include "files/descriptor.hpp"
#include "files/ownership.hpp"

namespace jetwatt {
namespace {

// Calls bind or connect, and returns errno.
int at_address(int (*call)(int, const sockaddr*, socklen_t), const Descriptor& socket, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (name.size() >= sizeof address.sun_path) return ENAMETOOLONG;
  name.copy(address.sun_path, name.size());
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
}

// A short path that leads to this very file or folder, whatever has taken its name since.
std::string path_of_open(const Descriptor& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

// Calls `use` with a path to the socket's file, and returns errno. Others can write to its folder and this may be
// root, so a link is refused.
int with_socket_file(const std::string& path, const std::function<int(const std::string&)>& use) {
  const Descriptor file(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return errno;
  return S_ISSOCK(status.st_mode) && status.st_nlink == 1 ? use(path_of_open(file)) : ECONNREFUSED;
}

int connect_at(const Descriptor& socket, const std::string& path) {
  return with_socket_file(path, [&](const std::string& file) { return at_address(connect, socket, file); });
}

Descriptor new_socket(int type) {
  Descriptor made(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  if (!made) throw std::system_error(errno, std::generic_category(), "cannot make a socket");
  return made;
}

int bound_at(const std::filesystem::path& path, int type, mode_t mode) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) unlink(path.c_str());
  Descriptor socket = new_socket(type | SOCK_NONBLOCK);
  // An address holds only 107 bytes, so the folder is named by its descriptor.
  const Descriptor folder(open(path.parent_path().c_str(), O_PATH | O_CLOEXEC));
  int error = folder ? at_address(bind, socket, path_of_open(folder) / path.filename()) : errno;
  // No one can connect before listen, so the mode is in force in time.
  const auto set_mode = [mode](const std::string& file) { return chmod(file.c_str(), mode) == 0 ? 0 : errno; };
  if (error == 0) error = with_socket_file(path, set_mode);
  if (error == 0 && type == SOCK_STREAM && listen(socket.get(), SOMAXCONN) != 0) error = errno;
  if (error == 0) return socket.release();
  throw std::runtime_error(fmt::format("cannot create the socket {}: {}: choose another with --socket", path.string(),
                                       error == EADDRINUSE ? "another file has that name" : std::strerror(error)));
}

}  // namespace

int listen_at(const std::string& path) {
  return bound_at(path, SOCK_STREAM, 0660);
}

int receive_at(const std::string& path) {
  // Before the first run there may be no state folder. Binding says so if it cannot be made.
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  return bound_at(path, SOCK_DGRAM, 0666);
}

bool is_received_at(const std::string& path) {
  return connect_at(new_socket(SOCK_DGRAM), path) == 0;
}

int send_datagram(const std::string& path, const std::string& datagram, Seconds patience) {
  const Descriptor socket = new_socket(SOCK_DGRAM);
  const auto microseconds = static_cast<long>(patience.count() * 1e6);
  const timeval limit{microseconds / 1000000, microseconds % 1000000};
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  if (const int error = connect_at(socket, path)) return error;
  return send(socket.get(), datagram.data(), datagram.size(), 0) < 0 ? errno : 0;
}

std::optional<int> connect_to(const std::string& path) {
  Descriptor socket = new_socket(SOCK_STREAM | SOCK_NONBLOCK);
  const int error = connect_at(socket, path);
  if (error == 0) return socket.release();
  if (error == ENOENT || error == ECONNREFUSED || error == ENOTDIR) return std::nullopt;
  throw std::runtime_error(fmt::format("cannot reach jetwatt at {}: {}{}", path, std::strerror(error),
                                       error == EACCES ? fmt::format(": {}", kJoinGroupRemedy) : ""));
}

struct LineChannel::State : std::enable_shared_from_this<State> {
  State(asio::io_context& context, int descriptor, std::size_t limit, Handlers callbacks)
      : socket(context, boost::asio::local::stream_protocol(), descriptor),
        longest_line(limit),
        handlers(std::move(callbacks)) {}

  void read() {
    asio::async_read_until(socket, asio::dynamic_buffer(incoming, longest_line), '\n',
                           [self = shared_from_this()](const ErrorCode& error, std::size_t length) {
                             if (!self->abandoned) self->on_read(error, length);
                           });
  }

  void on_read(const ErrorCode& error, std::size_t length) {
    if (error) {
      const bool too_long = error == asio::error::not_found;
      return handlers.on_close(too_long ? fmt::format("sent a line longer than the limit of {} bytes", longest_line)
                                        : "");
    }
    const std::string line = incoming.substr(0, length - 1);
    incoming.erase(0, length);
    handlers.on_line(line);
    if (!abandoned) read();
  }

  void write() {
    if (!sending.empty() || waiting.empty()) return;
    sending.swap(waiting);
    asio::async_write(socket, asio::buffer(sending), [self = shared_from_this()](const ErrorCode& error, std::size_t) {
      self->sending.clear();
      if (error) self->waiting.clear();  // The read sees the same end.
      if (!self->abandoned) self->write();
    });
  }

  asio::local::stream_protocol::socket socket;
  std::size_t longest_line;
  Handlers handlers;
  std::string incoming;
  std::string sending;
  std::string waiting;
  bool abandoned = false;
};

LineChannel::LineChannel(Loop& loop, int descriptor, std::size_t longest_line, Handlers handlers)
    : state_(std::make_shared<State>(loop.context(), descriptor, longest_line, std::move(handlers))) {
  state_->read();
}

LineChannel::~LineChannel() {
  state_->abandoned = true;
  ErrorCode ignored;
  state_->socket.close(ignored);
}

void LineChannel::send(const std::string& text) {
  state_->waiting += text;
  state_->write();
}

bool LineChannel::backed_up() const {
  return !state_->sending.empty();
}

}  // namespace jetwatt
