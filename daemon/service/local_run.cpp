#include "daemon/service/local_run.hpp"

#include <csignal>

#include "daemon/os/log.hpp"
#include "daemon/os/unix_socket.hpp"
#include "daemon/service/control_server.hpp"
#include "daemon/service/discovery.hpp"

namespace jetwatt {

RunResult run_locally(const config::Config& config, const Plan& plan, const std::optional<config::Endpoint>& listen,
                      const OnProgress& on_progress, const SweptCommand* swept) {
  Loop loop;
  Service service(loop, config, false);
  if (listen) {
    service.listen(*listen);
    log(Priority::kInfo, "serving http://" + listen->text() + "/metrics while this run lasts");
  }
  const Ending by_signal{Verdict::kAborted, "stopped by a signal"};
  bool signalled = false;
  loop.on_signals({SIGINT, SIGTERM, SIGHUP}, [&](int) {
    signalled = true;
    service.end_run(by_signal);
  });

  // No guard watches the load while this process is suspended, so Ctrl-Z ends the run first.
  loop.on_signals({SIGTSTP}, [&](int) {
    service.end_run({Verdict::kAborted, "jetwatt was suspended, as by Ctrl-Z: use nohup to run it in the background"});
    std::raise(SIGSTOP);
  });
  RunResult result;
  const DiscoveryServer discovery(loop, config);
  ControlServer control(loop, service);
  Timer progress(loop);
  service.sampler().when_ready([&] {
    const auto done = [&](const RunResult& ended) {
      result = ended;
      loop.stop();
    };
    const bool started = service.start_run(plan, config.run, done, swept);
    if (!started) return;
    if (signalled) service.end_run(by_signal);
    control.listen(local_run_socket(config.socket));
    control.serve();
    progress.every(Seconds(0.5), [&] {
      if (const auto live = service.live()) on_progress(*live);
    });
  });
  loop.run();
  return result;
}

}  // namespace jetwatt
