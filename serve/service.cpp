#include "serve/service.h"

#include <absl/strings/match.h>

#include "base/text/json.h"
#include "inference/context.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

// A number for each row, or with several labels an object.
std::string predictions_text(const std::vector<float>& predictions,
                             const pb::ModelSignature& signature) {
  if (signature.tasks_size() == 1) return fmt::to_string(fmt::join(predictions, ","));
  std::vector<std::string> names = label_names(signature);
  for (std::string& name : names) name = json_text(Json(name));
  std::string text;
  for (size_t i = 0; i < predictions.size(); ++i) {
    const size_t task = i % names.size();
    fmt::format_to(std::back_inserter(text), "{}{}{}:{}{}", i > 0 ? "," : "", task == 0 ? "{" : "",
                   names[task], predictions[i], task + 1 == names.size() ? "}" : "");
  }
  return text;
}

// Leaves the predictions of the best rows by the first label, and returns those rows' positions.
std::vector<size_t> keep_top(std::vector<float>& predictions, size_t labels, size_t top) {
  std::vector<float> scores(predictions.size() / labels);
  for (size_t row = 0; row < scores.size(); ++row) scores[row] = predictions[row * labels];
  std::vector<size_t> best = highest(scores, top);
  const std::vector<float> all = std::exchange(predictions, {});
  for (const size_t row : best)
    std::copy_n(&all[row * labels], labels, std::back_inserter(predictions));
  return best;
}

// Compares in constant time, so that timing does not reveal how much of the token is right.
bool is_token(std::string_view given, std::string_view token) {
  size_t difference = given.size() ^ token.size();
  for (size_t i = 0; i < given.size(); ++i) difference |= given[i] ^ token[i % token.size()];
  return difference == 0;
}

}  // namespace

HttpAnswer Service::operator()(const HttpRequest& request) const {
  HttpAnswer answer;
  try {
    answer = route(request);
  } catch (const HttpError& error) {
    answer = error_answer(error.status, error.what());
  } catch (const std::exception& error) {
    answer = error_answer(exit_code_of(error) == kExitBadInput ? 400 : 500, error.what());
  }
  const bool predicts = request.path == "/predict";
  if (answer.status == 401) answer.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (answer.status == 405) answer.headers.emplace_back("Allow", predicts ? "POST" : "GET, HEAD");
  if (predicts) counters_.count_request(answer.status, Clock::now() - request.began);
  return answer;
}

HttpAnswer Service::route(const HttpRequest& request) const {
  const auto is = [&](std::string_view path, std::string_view method) {
    if (request.path != path) return false;
    if (request.method == method || (request.method == "HEAD" && method == "GET")) return true;
    throw HttpError(405, fmt::format("{} takes {}", path, method));
  };
  if (is("/health", "GET")) return {.body = "{\"status\":\"ok\"}\n"};
  admit(request);
  if (is("/predict", "POST")) return predict(request);
  if (is("/model", "GET")) return describe_model();
  if (is("/metrics", "GET"))
    return {.body = counters_.text(models_.model()->recent_shares()),
            .type = "text/plain; version=0.0.4"};
  throw HttpError(404, "there are POST /predict, and GET /model, /health and /metrics");
}

void Service::admit(const HttpRequest& request) const {
  if (token_.empty()) {
    // Any page that is open in a browser on this host can reach loopback.
    if (request.header("Origin").empty()) return;
    throw HttpError(403, "a server with no token does not answer web pages");
  }
  const std::string given = request.header("Authorization");
  const std::string scheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(given, scheme) || !is_token(given.substr(scheme.size()), token_))
    throw HttpError(401, "send the server's token, as Authorization: Bearer TOKEN");
}

HttpAnswer Service::predict(const HttpRequest& request) const {
  std::string body = request.read_body();
  const std::shared_ptr<ServedModel> model = models_.model();
  const pb::ModelSignature& signature = model->manifest().signature();
  const Request asked = model->reader().read(body);
  std::optional<std::vector<float>> predictions = model->predict(asked.rows, request.deadline);
  if (!predictions)
    throw HttpError(503, "the rows could not be scored in time; send fewer, or raise --timeout");
  std::string top;
  if (asked.top) {
    top = fmt::format(",\"top\":[{}]",
                      fmt::join(keep_top(*predictions, signature.tasks_size(), *asked.top), ","));
  }
  return {.body = fmt::format("{{\"predictions\":[{}]{}}}\n",
                              predictions_text(*predictions, signature), top),
          .headers = {{"X-Checkpoint", model->manifest().checkpoint()}}};
}

HttpAnswer Service::describe_model() const {
  const std::shared_ptr<ServedModel> model = models_.model();
  const pb::ModelSignature& signature = model->manifest().signature();
  Json facts = {{"model", model->name()},
                {"checkpoint", model->manifest().checkpoint()},
                {"label", label_name(signature)},
                {"columns", model->reader().columns()}};
  if (signature.tasks_size() > 1) facts["labels"] = label_names(signature);
  if (signature.has_sequence()) facts["window"] = signature.sequence().window();
  return {.body = json_text(facts) + "\n"};
}

}  // namespace clickmill
