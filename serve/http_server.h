#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/os/liveness.h"

namespace clickmill {

struct HttpLimits {
  uint64_t body_bytes;
  // For a request to come and be answered, and again for the client to take the answer.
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
  // Empty if there is none.
  std::function<std::string(const char* name)> header;
  // Nothing of it is read until this is called, so a request can be refused first. Only for a POST,
  // and once. Throws HttpError.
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

// Answers from a thread for each connection, once it is started. At its end it finishes the
// requests that have begun.
class HttpServer {
 public:
  using Handler = std::function<HttpAnswer(const HttpRequest&)>;

  // Port 0 takes any that is free.
  HttpServer(const std::string& host, int port, const HttpLimits& limits);
  ~HttpServer();

  int port() const;
  bool on_loopback() const;
  void start(Handler handler);
  // Throws if it no longer takes connections.
  void check() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace clickmill
