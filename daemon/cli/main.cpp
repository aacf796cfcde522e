#include <csignal>
#include <new>

#include "daemon/cli/command.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/loop.hpp"

namespace {

void set_up_signals() {
  // A reader that left or a file at its size limit is an error of that write, not the end of the guard. With a handler
  // instead of SIG_IGN, child processes get these signals as jetwatt's caller had them.
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    if (!jetwatt::is_ignored(number)) std::signal(number, [](int) {});
  }
  // While SIGCHLD is ignored, the kernel discards the exit status of every child. While it is blocked, no exit is seen.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t child_changes{};
  sigaddset(&child_changes, SIGCHLD);
  sigprocmask(SIG_UNBLOCK, &child_changes, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace jetwatt;
  set_up_signals();
  int status = 1;
  try {
    status = cli::dispatch({argv + 1, argv + argc});
  } catch (const InputError& error) {
    log(Priority::kError, error.what());
    status = 2;
  } catch (const std::bad_alloc&) {
    log(Priority::kError, "there is not enough memory: free some, or raise the limit that `ulimit -v` shows");
  } catch (const std::exception& error) {
    log(Priority::kError, error.what());
  }
  flush_error_stream();
  return status;
}
