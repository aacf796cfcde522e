#include <fmt/core.h>
#include <sys/prctl.h>

#include <unistd.h>
#include <csignal>

#include "daemon/model/result.hpp"
#include "daemon/os/log.hpp"
#include "daemon/os/systemd.hpp"
#include "daemon/service/control_server.hpp"
#include "daemon/service/discovery.hpp"
#include "daemon/service/service.hpp"
#include "daemon/settings/board_settings.hpp"
#include "daemon/store/history/run_reader.hpp"

namespace jetwatt {
namespace {

// The time that an active run gets to record its end.
constexpr Seconds kLongestShutdown{0.7};

class Daemon {
 public:
  explicit Daemon(const config::Overrides& overrides)
      : overrides_(overrides),
        service_(loop_, config::load_config(overrides), true),
        shutdown_(loop_),
        systemd_(loop_, [this] { return activity(); }) {
    const auto& config = service_.config();
    undo_killed_search(config);
    loop_.on_signals({SIGINT, SIGTERM}, [this](int) { shut_down(); });
    std::signal(SIGHUP, SIG_DFL);  // It ends nothing here, so a reload works under nohup too.
    loop_.on_signals({SIGHUP}, [this](int) { reload(); });
    service_.listen(config.listen);
    open_control_socket(config.socket);
    service_.resume([this] { service_.sampler().when_ready([this] { announce(); }); });
  }

  void run() {
    loop_.run();
    if (auto* recorder = service_.recorder()) recorder->stop();
    // The board is still up, so a run that is found dead now was not cut off by the restart that may follow. Waiting
    // for that also waits for the recorder's last commit, which is ahead in the queue.
    const auto mark = [config = service_.config()](auto&) { open_history(config).mark_killed(); };
    StateFolder(service_.config().state_dir).change("the last records may be missing", mark, Seconds(0.7));
  }

 private:
  // Telemetry does not need the socket, so a read-only disk must not stop it. A second daemon is another matter.
  void open_control_socket(const std::string& path) {
    bool taken = false;
    log_failure(Priority::kWarning, "serving metrics without a control socket", [&] {
      const SharedFolder folder(std::filesystem::path(path).parent_path());
      if (!folder.queue().ask(Seconds(1), [path] { return access(path.c_str(), F_OK); })) {
        throw std::runtime_error(fmt::format("the folder of {} does not answer: check its disk", path));
      }
      lock_ = BoardLock::try_take(path, Claim::kDaemon);
      taken = !lock_;
      if (!taken) control_.listen(path);
    });
    if (lock_) log_failure(Priority::kWarning, "programs cannot send counts", [this] { service_.listen_for_counts(); });
    if (taken)
      throw std::runtime_error(fmt::format("another daemon has {}: stop it, or choose another --socket", path));
  }

  void announce() {
    control_.serve();
    announced_ = true;
    log(Priority::kInfo, fmt::format("{} {}", version(), activity()));
    systemd_.ready();
  }

  std::string activity() {
    if (!announced_) return "reading the sensors";
    return fmt::format("serving http://{}/metrics{}{}", service_.config().listen.text(),
                       service_.sampler().board().simulated() ? " for a simulated board" : "",
                       service_.live() ? "; a run is active" : "");
  }

  // A run keeps the sensors and guards that it began with.
  void reload() {
    static constexpr const char* kKeepOld = "keeping the old configuration";
    systemd_.reloading();
    log_failure(Priority::kError, kKeepOld, [&] {
      const auto config = config::load_config(overrides_);
      if (service_.live()) log(Priority::kInfo, "the new configuration applies once the run has ended");
      service_.when_idle([=, this] {
        log_failure(Priority::kError, kKeepOld, [&] {
          service_.reconfigure(config);
          log(Priority::kInfo, "reloaded the configuration");
        });
      });
    });
    if (announced_) systemd_.ready();
  }

  void shut_down() {
    systemd_.stopping();
    shutdown_.after(kLongestShutdown + service_.longest_after(), [this] { loop_.stop(); });
    service_.end_all({Verdict::kAborted, {"daemon_stopped", "the daemon was stopped"}}, [this] { loop_.stop(); });
  }

  config::Overrides overrides_;
  Loop loop_;
  Service service_;
  std::unique_ptr<BoardLock> lock_;
  ControlServer control_{loop_, service_};
  DiscoveryServer discovery_{loop_, service_.config()};
  Timer shutdown_;
  ServiceManager systemd_;
  bool announced_ = false;
};

}  // namespace

void run_daemon(const config::Overrides& overrides) {
  // The drop-in for debugfs lets the daemon read any file. Its workers and the user's commands must not inherit that.
  prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0UL, 0UL, 0UL);
  Daemon(overrides).run();
}

}  // namespace jetwatt
