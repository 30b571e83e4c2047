#include <absl/strings/ascii.h>

#include "apps/cli/setting_flags.h"
#include "apps/commands/commands.h"
#include "base/os/process.h"
#include "base/os/resources.h"
#include "launch/interrupts.h"
#include "serve/service.h"

namespace clickmill {
namespace {

constexpr const char* kTokenVariable = "CLICKMILL_TOKEN";

struct ServeOptions {
  explicit ServeOptions(CLI::App& command) : flags(command, /*runs_job=*/false) {}

  SettingFlags flags;
  std::string model;
  std::string host = "127.0.0.1";
  int port = 8080;
  int threads = usable_cpus();
  std::string max_body = "32MiB";
  double timeout = 30;
};

std::string token_from_environment() {
  constexpr size_t kShortest = 16;
  const char* given = std::getenv(kTokenVariable);
  std::string token(absl::StripAsciiWhitespace(given == nullptr ? "" : given));
  if (given != nullptr && token.size() < kShortest)
    throw bad_input("{} must have at least {} characters", kTokenVariable, kShortest);
  return token;
}

void run_serve(const ServeOptions& options) {
  constexpr uint64_t kLargestBody = 1 << 30;
  const uint64_t body_bytes = parse_size(options.max_body).value_or(0);
  if (body_bytes == 0 || body_bytes > kLargestBody)
    throw bad_input("--max-body is {}; give a size such as 8MiB, up to 1GiB",
                    quoted_text(options.max_body));
  ScoringResources resources{.threads = options.threads};
  Settings settings;
  resources.compute.declare(settings);
  options.flags.apply(settings);
  const std::string token = token_from_environment();

  raise_file_limit();
  for (const int signal : {SIGPIPE, SIGIO}) std::signal(signal, SIG_IGN);
  const Interrupts interrupts;  // Before any thread starts, since threads inherit its mask.
  Counters counters;
  // The models must outlive the server, but are loaded after it so that a bad address fails early.
  std::optional<ModelWatch> models;
  HttpServer server(options.host, options.port, {body_bytes, Seconds(options.timeout)});
  if (token.empty() && !server.on_loopback()) {
    throw bad_input(
        "--host {} is beyond loopback, so it needs a token: set {}, such as to the output of "
        "`openssl rand -hex 16`",
        printable(options.host), kTokenVariable);
  }
  models.emplace(options.model, resources, counters);
  server.start(Service(*models, counters, token));
  const bool bracketed = options.host.find(':') != std::string::npos;
  tell_user(fmt::format("serving {} from {} at http://{}:{}\n", models->model()->name(),
                        printable(options.model),
                        bracketed ? "[" + options.host + "]" : options.host, server.port()));
  for (int signal = 0; signal == 0 || signal == kSaveSignal; signal = interrupts.wait(2 * kTick)) {
    server.check();
    models->poll();
  }
}

}  // namespace

void add_serve_command(CLI::App& program) {
  CLI::App& command =
      *program.add_subcommand("serve", "Answer requests for predictions, over HTTP");
  command.footer(R"(Example:
  clickmill serve model --port 8080
  curl localhost:8080/predict -d '{"rows": [{"user": 17, "site": "news", "price": 2.5}]}')");
  const auto options = std::make_shared<ServeOptions>(command);
  add_model_argument(command, options->model);
  command.add_option("--port", options->port, "8080; 0 takes any that is free")
      ->check(CLI::Range(0, 65535).description(""))
      ->type_name("N");
  command
      .add_option("--host", options->host,
                  "127.0.0.1; beyond loopback, CLICKMILL_TOKEN must hold a token")
      ->type_name("ADDRESS");
  command.add_option("--threads", options->threads, "Compute threads")
      ->check(CLI::Range(1, 1024).description(""))
      ->type_name("N");
  command.add_option("--max-body", options->max_body, "The largest request (32MiB)")
      ->type_name("SIZE");
  command.add_option("--timeout", options->timeout, "For a request to come and be scored (30)")
      ->check(CLI::Range(0.001, 86400.0).description(""))
      ->type_name("SECONDS");
  command.callback([options] { run_serve(*options); });
}

}  // namespace clickmill
