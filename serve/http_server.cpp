// cpp-httplib parses and writes HTTP, but over our own Connection class. Its built-in connections
// have no limit on a request's header size or time, hold a thread of a small pool even while idle,
// and mistake the body of a refused request for the next request.

#include "serve/http_server.h"

#include <map>
#include <optional>
#include <thread>

#include <httplib.h>

#include "base/text/json.h"
#include "base/text/text.h"
#include "serve/connection.h"

namespace clickmill {
namespace {

constexpr int kMostConnections = 1000;
constexpr int kBodiesAtOnce = 8;  // The memory budget, in bodies of the largest size.
constexpr size_t kLongestHead = 32 << 10;
constexpr std::chrono::seconds kLongestIdle{75};  // Longer than a load balancer's usual minute.

// Which of these functions httplib::Stream declares depends on its version.
// NOLINTBEGIN(modernize-use-override)
class ConnectionStream : public httplib::Stream {
 public:
  explicit ConnectionStream(Connection& connection) : connection_(connection) {}

  ssize_t read(char* into, size_t size) { return connection_.read(into, size); }
  ssize_t write(const char* bytes, size_t size) {
    connection_.write({bytes, size});
    return static_cast<ssize_t>(size);
  }
  bool is_readable() const { return true; }
  bool is_writable() const { return true; }
  bool wait_readable() const { return true; }
  bool wait_writable() const { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  socket_t socket() const { return INVALID_SOCKET; }
  time_t duration() const { return 0; }

 private:
  Connection& connection_;
};
// NOLINTEND(modernize-use-override)

// The request that this thread is answering; httplib's handlers have no way to be told.
struct Exchange {
  Clock::time_point began;
  Clock::time_point deadline;
  bool all_read = false;
  bool last = false;  // The last request of its connection.
  uint64_t body_bytes = 0;
};
thread_local Exchange exchange;

void write_answer(HttpAnswer answer, httplib::Response& response) {
  response.status = answer.status;
  response.body = std::move(answer.body);
  response.set_header("Content-Type", answer.type);
  response.set_header("X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : answer.headers) response.set_header(name, value);
}

}  // namespace

HttpAnswer error_answer(int status, std::string_view cause) {
  return {status, json_text({{"error", cause}}) + "\n"};
}

class HttpServer::Listener : public httplib::Server {
 public:
  Listener(const std::string& host, int port, const HttpLimits& limits) : limits_(limits) {
    new_task_queue = [] { return new httplib::ThreadPool(1); };
    set_tcp_nodelay(true);
    // By default two servers would share a port, and each get some of the requests.
    set_socket_options([](socket_t socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    });
    set_keep_alive_timeout(kLongestIdle.count());
    set_keep_alive_max_count(INT32_MAX);
    set_payload_max_length(SIZE_MAX);
    errno = 0;
    port_ = port == 0 ? bind_to_any_port(host) : bind_to_port(host, port) ? port : -1;
    if (port_ < 0) {
      const bool known = errno == EADDRINUSE || errno == EACCES;
      throw bad_input("cannot listen at {}, port {}: {}", quoted_text(host), port,
                      known ? errno_text() : "it is no address of this host");
    }
    ::listen(svr_sock_, SOMAXCONN);  // httplib's own backlog is only five.
  }

  ~Listener() override {
    stopping_ = true;
    stop();
    if (accepting_.joinable()) accepting_.join();
    std::unique_lock lock(mutex_);
    closed_.wait(lock, [&] { return connections_ == 0; });
  }

  int port() const { return port_; }
  bool ended() const { return ended_; }

  bool on_loopback() const {
    sockaddr_in6 six{};
    socklen_t size = sizeof(six);
    ::getsockname(svr_sock_, reinterpret_cast<sockaddr*>(&six), &size);
    if (six.sin6_family == AF_INET6) return IN6_IS_ADDR_LOOPBACK(&six.sin6_addr);
    sockaddr_in four{};
    std::memcpy(&four, &six, sizeof(four));
    return ntohl(four.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  }

  void start(HttpServer::Handler handler) {
    handler_ = std::move(handler);
    add_routes();
    accepting_ = std::thread([this] {
      listen_after_bind();
      ended_ = true;
    });
    while (!is_running() && !ended_) std::this_thread::yield();  // Until then stop() does nothing.
  }

 private:
  void add_routes() {
    // Only a route is given a reader for the body, and its pattern cannot take a long path.
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      constexpr size_t kLongestPath = 100;
      if (request.method == "POST" && request.path.size() < kLongestPath)
        return HandlerResponse::Unhandled;
      answer(request, response, nullptr);
      return HandlerResponse::Handled;
    });
    Post(R"([\s\S]*)",
         [this](const httplib::Request& request, httplib::Response& response,
                const httplib::ContentReader& reader) { answer(request, response, &reader); });
    set_error_handler(
        httplib::Server::Handler([](const httplib::Request&, httplib::Response& response) {
          if (!response.body.empty()) return;
          write_answer(
              Clock::now() >= exchange.deadline
                  ? error_answer(408, "the request did not come in time")
                  : error_answer(response.status, "the request's head is malformed or too long"),
              response);
        }));
    set_post_routing_handler([](const httplib::Request&, httplib::Response& response) {
      // Later versions of httplib would end a connection at any error.
      if (!exchange.all_read) response.headers.erase("Keep-Alive");
      response.headers.erase("Connection");
      if (exchange.last || !exchange.all_read) response.set_header("Connection", "close");
    });
  }

  void answer(const httplib::Request& request, httplib::Response& response,
              const httplib::ContentReader* reader) {
    write_answer(handler_({request.method, request.path, exchange.began, exchange.deadline,
                           [&](const char* name) { return request.get_header_value(name); },
                           [&] { return reader == nullptr ? "" : read_body(request, *reader); }}),
                 response);
    body_bytes_ -= std::exchange(exchange.body_bytes, 0);
  }

  std::string read_body(const httplib::Request& request, const httplib::ContentReader& reader) {
    const auto too_large = [&] {
      return HttpError(413, fmt::format("the body is over {}; send fewer rows, or raise --max-body",
                                        size_text(limits_.body_bytes)));
    };
    if (parse_number(request.get_header_value("Content-Length")) > limits_.body_bytes)
      throw too_large();
    std::string body;
    bool busy = false;
    exchange.all_read = reader([&](const char* bytes, size_t size) {
      body.append(bytes, size);
      exchange.body_bytes += size;
      busy = (body_bytes_ += size) > kBodiesAtOnce * limits_.body_bytes;
      return !busy && body.size() <= limits_.body_bytes;
    });
    if (exchange.all_read) return body;
    if (body.size() > limits_.body_bytes) throw too_large();
    if (busy) throw HttpError(503, "too many large requests are under way; try again");
    if (Clock::now() >= exchange.deadline) throw HttpError(408, "the body did not come in time");
    throw HttpError(400, "the body is cut short, or its encoding cannot be read");
  }

  // At the limit, the connection that has waited longest for a request makes room. If all are busy,
  // the new one waits, and they close after their answers.
  bool process_and_close_socket(socket_t socket) override {
    Connection connection(socket);
    std::unique_lock lock(mutex_);
    while (connections_ >= kMostConnections) {
      if (!idle_.empty()) ::shutdown(idle_.extract(idle_.begin()).mapped(), SHUT_RD);
      closed_.wait_for(lock, kTick, [&] { return connections_ < kMostConnections; });
    }
    try {
      std::thread([this, socket, own = std::move(connection)]() mutable {
        converse(std::move(own), socket);
        std::unique_lock last(mutex_);
        --connections_;
        closed_.notify_all();
      }).detach();
    } catch (const std::system_error&) {
      return false;  // The system has no thread to spare.
    }
    ++connections_;
    return true;
  }

  // Lists a connection as idle, until the head of its next request has come.
  class Idle {
   public:
    Idle(Listener& listener, socket_t socket) : listener_(listener) {
      const std::lock_guard lock(listener.mutex_);
      listener.idle_[turn_ = listener.turns_++] = socket;
    }
    Idle(const Idle&) = delete;
    Idle& operator=(const Idle&) = delete;
    ~Idle() {
      const std::lock_guard lock(listener_.mutex_);
      listener_.idle_.erase(turn_);
    }

   private:
    Listener& listener_;
    uint64_t turn_;
  };

  void converse(Connection connection, socket_t socket) {
    ConnectionStream stream(connection);
    std::optional<Idle> idle;
    const auto timeout = std::chrono::ceil<Clock::duration>(limits_.timeout);
    const std::function<void(httplib::Request&)> after_head = [&](httplib::Request& request) {
      idle.reset();
      // The allowance is doubled to cover the framing of a chunked body.
      connection.allow(2 * limits_.body_bytes + kLongestHead, exchange.deadline);
      if (!request.has_header("Transfer-Encoding")) {
        if (!request.has_header("Content-Length")) request.set_header("Content-Length", "0");
        exchange.all_read = request.get_header_value("Content-Length") == "0";
      }
      exchange.last = exchange.last || request.get_header_value("Connection") == "close";
      // Any body is taken as JSON, and an answer is sent whole and as it is.
      request.headers.erase("Content-Type");
      request.headers.erase("Accept-Encoding");
      request.ranges.clear();
    };
    for (bool last = false; !last;) {
      idle.emplace(*this, socket);
      if (!connection.wait_for_request(kLongestIdle, stopping_)) return;
      exchange = {Clock::now(), Clock::now() + timeout};
      connection.allow(kLongestHead, exchange.deadline);
      last = exchange.last = stopping_ || connections_ >= kMostConnections;
      bool closed = false;
      const bool answered = exchange_once(*this, stream, last, closed, after_head);
      connection.allow(0, Clock::now() + timeout);
      if (!connection.flush() || !answered) return;
      if (!exchange.all_read) return connection.drain();
      last = last || closed;
    }
  }

  template <class Self, class... Rest>
  static bool exchange_once(Self& self, httplib::Stream& stream, Rest&... rest) {
    if constexpr (requires { self.process_request(stream, rest...); }) {
      return self.process_request(stream, rest...);
    } else {
      return self.process_request(stream, "", 0, "", 0, rest...);  // Later versions take addresses.
    }
  }

  HttpLimits limits_;
  HttpServer::Handler handler_;
  int port_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> ended_ = false;
  std::atomic<uint64_t> body_bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable closed_;
  std::map<uint64_t, socket_t> idle_;  // In the order in which they fell idle.
  uint64_t turns_ = 0;
  std::atomic<int> connections_ = 0;
  std::thread accepting_;
};

HttpServer::HttpServer(const std::string& host, int port, const HttpLimits& limits)
    : listener_(std::make_unique<Listener>(host, port, limits)) {}

HttpServer::~HttpServer() = default;

int HttpServer::port() const { return listener_->port(); }
bool HttpServer::on_loopback() const { return listener_->on_loopback(); }
void HttpServer::start(Handler handler) { listener_->start(std::move(handler)); }

void HttpServer::check() const {
  if (listener_->ended()) throw failure("the server's socket no longer takes connections");
}

}  // namespace clickmill
