#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/os/liveness.h"

namespace clickmill {

struct HttpLimits {
  uint64_t body_bytes;
  // The time for a request to arrive and be answered. The client then has as long again to read the
  // answer.
  Seconds timeout;
};

// An answer other than 200, with its cause.
struct HttpError : std::runtime_error {
  HttpError(int code, const std::string& cause) : std::runtime_error(cause), status(code) {}
  int status;
};

struct HttpRequest {
  std::string_view method;
  std::string_view path;
  Clock::time_point began;
  Clock::time_point deadline;
  // Returns a header's value, or "" if the request lacks it.
  std::function<std::string(const char* name)> header;
  // The body is not read until this is called, so a request can be refused first. Call it only for
  // a POST, and only once. Throws HttpError.
  std::function<std::string()> read_body;
};

struct HttpAnswer {
  int status = 200;
  std::string body;
  const char* type = "application/json";
  std::vector<std::pair<std::string, std::string>> headers;
};

// {"error": cause}
HttpAnswer error_answer(int status, std::string_view cause);

// An HTTP server with a thread for each connection. It answers once start() is called, and its
// destructor finishes the requests that have begun.
class HttpServer {
 public:
  using Handler = std::function<HttpAnswer(const HttpRequest&)>;

  // Port 0 picks any free port.
  HttpServer(const std::string& host, int port, const HttpLimits& limits);
  ~HttpServer();

  int port() const;
  bool on_loopback() const;
  void start(Handler handler);
  // Throws if the server has stopped accepting connections.
  void check() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace clickmill
