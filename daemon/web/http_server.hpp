#pragma once

#include <string_view>

#include "daemon/config/quantity.hpp"
#include "daemon/os/loop.hpp"

namespace jetwatt {

struct HttpReply {
  unsigned status = 200;
  std::string body;
  const char* content_type = "text/plain; charset=utf-8";
  bool for_browser = false;  // It is never cached, and may load nothing from another host.
};

// Answers GET and HEAD, and never reads a body.
class HttpServer {
 public:
  // To be called once, from the loop, at once or later. It does nothing if the connection has been closed.
  using Respond = std::function<void(HttpReply)>;
  // `target` is the path with its query, and is valid only during the call.
  using Route = std::function<void(std::string_view target, const Respond& respond)>;

  // Takes the address at once, or throws with the cause. Requests wait until serve().
  HttpServer(Loop& loop, const config::Endpoint& endpoint, Route route);
  ~HttpServer();

  void serve();

 private:
  struct State;
  class Connection;
  std::shared_ptr<State> state_;
};

}  // namespace jetwatt
