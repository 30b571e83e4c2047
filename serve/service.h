#pragma once

#include <string>

#include "serve/http_server.h"
#include "serve/model_watch.h"

namespace clickmill {

// The routes of `serve`, and who may use them. It borrows the models and the counters.
class Service {
 public:
  // With an empty token, any program may send requests, but requests from web pages are refused.
  Service(const ModelWatch& models, Counters& counters, std::string token)
      : models_(models), counters_(counters), token_(std::move(token)) {}

  HttpAnswer operator()(const HttpRequest& request) const;

 private:
  HttpAnswer route(const HttpRequest& request) const;
  void admit(const HttpRequest& request) const;
  HttpAnswer predict(const HttpRequest& request) const;
  HttpAnswer describe_model() const;

  const ModelWatch& models_;
  Counters& counters_;
  std::string token_;
};

}  // namespace clickmill
