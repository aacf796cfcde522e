#include "daemon/web/http_server.hpp"

#include "daemon/os/asio.hpp"

#include <fmt/core.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_static_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <list>
#include <optional>

#include "daemon/report/assets.hpp"

namespace jetwatt {
namespace {

namespace http = boost::beast::http;
using asio::ip::tcp;

constexpr std::size_t kMostConnections = 128;
constexpr std::size_t kLongestHeader = 8192;
// Longer than a usual scrape interval, so that Prometheus keeps its connection.
constexpr Seconds kLongestSilence{120};

std::string remedy(const ErrorCode& error) {
  if (error == asio::error::address_in_use) return "stop the program that has it, or choose another with --listen";
  if (error == asio::error::access_denied) return "choose a port above 1023";
  return "choose one of this machine's addresses with --listen";
}

}  // namespace

struct HttpServer::State : std::enable_shared_from_this<State> {
  State(Loop& loop, Route handler)
      : acceptor(loop.context()), route(std::move(handler)), pause(loop), silence_check(loop) {}
  void accept();
  void drop_silent();

  tcp::acceptor acceptor;
  Route route;
  bool serving = false;
  Timer pause;
  Timer silence_check;
  std::list<std::shared_ptr<Connection>> connections;  // The longest silent first.
};

class HttpServer::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(State& server, tcp::socket socket) : server_(server), socket_(std::move(socket)) {}

  void start() {
    place_ = server_.connections.insert(server_.connections.end(), shared_from_this());
    next_request();
  }

  void close() {
    if (!socket_.is_open()) return;
    ErrorCode ignored;
    socket_.close(ignored);
    server_.connections.erase(place_);  // A pending operation, or the caller, still holds this object.
  }

  Instant answered() const { return answered_; }

 private:
  // Only a whole request counts as a sign of life, so a client that sends single bytes does not keep its place.
  void next_request() {
    parser_.emplace();
    parser_->header_limit(kLongestHeader);
    answered_ = now();
    server_.connections.splice(server_.connections.end(), server_.connections, place_);
    http::async_read_header(socket_, buffer_, *parser_,
                            [self = shared_from_this()](const ErrorCode& error, std::size_t) { self->answer(error); });
  }

  void answer(const ErrorCode& error) {
    const bool from_socket = error && error.category() != make_error_code(http::error::bad_method).category();
    if (!socket_.is_open() || from_socket || error == http::error::end_of_stream ||
        error == http::error::partial_message)
      return close();
    if (error == http::error::header_limit || error == http::error::buffer_overflow)
      return reply({431, fmt::format("the request is longer than the limit of {} bytes\n", kLongestHeader)}, false);
    if (error) return reply({400, "this is not an HTTP request without a body\n"}, false);
    const auto& request = parser_->get();
    const bool head = request.method() == http::verb::head;
    if (!head && request.method() != http::verb::get) return reply({405, "this port is read-only\n"}, false);
    const std::string_view target(request.target().data(), request.target().size());
    const bool keep = parser_->is_done() && request.version() == 11 && parser_->keep_alive();
    server_.route(target, [weak = weak_from_this(), keep, head](HttpReply content) {
      if (const auto self = weak.lock(); self && self->socket_.is_open()) self->reply(std::move(content), keep, head);
    });
  }

  void reply(HttpReply content, bool keep, bool head = false) {
    response_ = {http::int_to_status(content.status), 11, std::move(content.body)};
    response_.set(http::field::content_type, content.content_type);
    if (content.status == 405) response_.set(http::field::allow, "GET, HEAD");
    if (content.for_browser) {
      response_.set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; script-src 'self' " +
                                                   report::charts_script_hash() +
                                                   "; connect-src 'self'; base-uri 'none'; form-action 'none'");
      response_.set("X-Content-Type-Options", "nosniff");
      response_.set(http::field::cache_control, "no-store");
    }
    response_.keep_alive(keep);
    response_.prepare_payload();
    if (head) response_.body().clear();
    http::async_write(socket_, response_, [self = shared_from_this(), keep](const ErrorCode& failure, std::size_t) {
      if (failure || !keep || !self->socket_.is_open()) return self->close();
      self->response_ = {};
      self->response_.body().shrink_to_fit();
      self->next_request();
    });
  }

  State& server_;  // Used only while the socket is open: the server closes it before it goes.
  tcp::socket socket_;
  std::list<std::shared_ptr<Connection>>::iterator place_;
  boost::beast::flat_static_buffer<kLongestHeader> buffer_;
  std::optional<http::request_parser<http::empty_body>> parser_;
  http::response<http::string_body> response_;
  Instant answered_;
};

void HttpServer::State::accept() {
  acceptor.async_accept([self = shared_from_this()](const ErrorCode& error, tcp::socket socket) {
    if (!self->acceptor.is_open()) return;
    // Out of descriptors, for example. Accepting again at once would spin.
    if (error) return self->pause.after(Seconds(0.1), [state = self.get()] { state->accept(); });
    if (self->connections.size() >= kMostConnections) std::shared_ptr(self->connections.front())->close();
    std::make_shared<Connection>(*self, std::move(socket))->start();
    self->accept();
  });
}

void HttpServer::State::drop_silent() {
  while (!connections.empty() && now() - connections.front()->answered() > kLongestSilence) {
    std::shared_ptr(connections.front())->close();
  }
}

HttpServer::HttpServer(Loop& loop, const config::Endpoint& endpoint, Route route)
    : state_(std::make_shared<State>(loop, std::move(route))) {
  try {
    state_->acceptor = tcp::acceptor(loop.context(), {asio::ip::make_address(endpoint.host), endpoint.port});
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(
        fmt::format("cannot listen on {}: {}: {}", endpoint.text(), error.code().message(), remedy(error.code())));
  }
}

HttpServer::~HttpServer() {
  ErrorCode ignored;
  state_->acceptor.close(ignored);
  state_->pause.cancel();
  state_->silence_check.cancel();
  while (!state_->connections.empty()) std::shared_ptr(state_->connections.front())->close();
}

void HttpServer::serve() {
  if (std::exchange(state_->serving, true)) return;
  state_->accept();
  state_->silence_check.every(kLongestSilence / 4, [state = state_.get()] { state->drop_silent(); });
}

}  // namespace jetwatt
