#pragma once

#include "daemon/service/control_protocol.hpp"
#include "daemon/service/service.hpp"
#include "files/descriptor.hpp"

namespace jetwatt {

// How often the caller of a run is shown its progress, whichever process has the run.
constexpr Seconds kProgressPeriod{0.5};

// How a run ends when its caller gets a signal.
Ending ending_by_signal();

// Serves a service on a Unix socket. A run belongs to the client that asked for it, and is aborted if that one leaves,
// unless it is detached. A follower asks anew for each update, so nothing is kept or queued for it.
class ControlServer {
 public:
  ControlServer(Loop& loop, Service& service) : loop_(loop), service_(service), progress_(loop), numbering_(loop) {}
  ~ControlServer();

  // Takes the path at once. Clients wait until serve().
  void listen(const std::string& path);
  void serve();

 private:
  using ClientId = std::uint64_t;
  struct Client {
    std::unique_ptr<LineChannel> channel;
    bool asked = false;
    bool same_clock = false;  // Its moments have been seen to agree with this process's clock.
    bool waits = false;       // For a run to end, or to get its number.
    Session* run = nullptr;   // The one that ends if this client leaves.
  };

  void add_client(int descriptor);
  void on_line(ClientId id, const std::string& line);
  void on_close(ClientId id, const std::string& fault);
  void answer(ClientId id, const request::Run& request);
  void answer(ClientId id, const request::Program& request);
  void answer(ClientId id, const request::Stop&);
  void answer(ClientId id, const request::Commit&);
  void answer(ClientId id, const request::Metrics& request);
  void answer(ClientId id, const request::Throttling& request);
  void answer(ClientId id, const request::Follow& request);
  void answer(ClientId id, const request::OngoingEvents& request);
  Session::Caller caller_for(ClientId id);
  void detach(ClientId id);
  reply::Progress progress();
  void send(ClientId id, const Reply& reply);

  Loop& loop_;
  Service& service_;
  std::string path_;
  Descriptor socket_;  // Until it is served.
  std::optional<ReadWaiter> listener_;
  std::map<ClientId, Client> clients_;
  ClientId next_id_ = 0;
  std::optional<ClientId> run_starter_;

  Timer progress_;
  Timer numbering_;
  std::int64_t started_key_ = 0;  // Of the run that was last started here.
  reply::Result last_result_;
  reply::Progress shared_progress_;  // Worked out once for all followers.
  Instant shared_at_;
  Lifetime lifetime_;
};

}  // namespace jetwatt
