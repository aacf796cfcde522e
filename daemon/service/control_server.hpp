#pragma once

#include "daemon/service/control_protocol.hpp"
#include "daemon/service/service.hpp"

namespace jetwatt {

// Serves a service on a Unix socket. A run belongs to the client that asked for it, and is aborted if that one leaves,
// unless it is detached. A follower asks anew for each update, so nothing is kept or queued for it.
class ControlServer {
 public:
  ControlServer(Loop& loop, Service& service) : loop_(loop), service_(service), progress_(loop), numbering_(loop) {}
  ~ControlServer();

  // Takes the path at once. Clients wait until serve().
  void listen(const std::string& path);
  void serve();
  // Takes over a connected descriptor.
  void add_client(int descriptor);

 private:
  using ClientId = std::uint64_t;
  struct Client {
    std::unique_ptr<LineChannel> channel;
    bool asked = false;
    bool waits = false;                 // For a run to end, or to get its number.
    CommandSession* command = nullptr;  // Its `exec` or `profile`.
  };

  void follow_up(ClientId id, const Request& request);
  Service::Done reporting_to(ClientId id);
  void on_line(ClientId id, const std::string& line);
  void on_close(ClientId id, const std::string& fault);
  void answer(ClientId id, const Request& request);
  void start_run(ClientId id, const Request& request);
  void detach(ClientId id);
  Reply followed(std::int64_t run_key);
  void send(ClientId id, const Reply& reply);

  Loop& loop_;
  Service& service_;
  std::string path_;
  int descriptor_ = -1;
  std::optional<ReadWaiter> listener_;
  std::map<ClientId, Client> clients_;
  ClientId next_id_ = 0;
  std::optional<ClientId> run_starter_;
  std::optional<ClientId> run_owner_;  // The same client, unless the run is detached.

  Timer progress_;
  Timer numbering_;
  std::int64_t started_key_ = 0;  // Of the run that was last started here.
  Reply last_result_;
  Reply shared_progress_;  // Worked out once for all followers.
  Instant shared_at_;
  Lifetime lifetime_;
};

}  // namespace jetwatt
