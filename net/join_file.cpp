#include "net/join_file.h"

#include <cstdlib>
#include <fstream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text/text.h"

namespace clickmill {

std::string secret_from_environment() {
  const char* secret = std::getenv(kSecretVariable);
  return secret == nullptr ? "" : std::string(absl::StripAsciiWhitespace(secret));
}

Ticket find_ticket(const std::string& join) {
  Ticket ticket;
  const size_t colon = join.rfind(':');
  const bool has_port = colon != std::string::npos && parse_number(join.substr(colon + 1)) &&
                        join.find('/') == std::string::npos;
  if (join.starts_with("ipc://")) return {"", {join}};
  if (join.starts_with("tcp://") || has_port) {
    ticket.secret = secret_from_environment();
    if (ticket.secret.empty()) {
      throw bad_input("--join {} needs the job's secret in {}; or give the job's --out folder",
                      join, kSecretVariable);
    }
    ticket.addresses = absl::StrSplit(has_port ? "tcp://" + join : join, ',');
    return ticket;
  }
  const Path path = ticket_file(join);
  std::ifstream lines(path);
  if (!lines && errno != ENOENT) throw bad_input("{}: {}", path.string(), errno_text());
  std::getline(lines, ticket.secret);
  // A line without its end is still being written.
  for (std::string line; std::getline(lines, line) && !lines.eof();)
    ticket.addresses.push_back(line);
  return ticket;
}

PostedTicket::PostedTicket(const Path& out, const Ticket& ticket) : path_(ticket_file(out)) {
  ::unlink(path_.c_str());
  File::create(path_, 0600)
      .write(fmt::format("{}\n{}\n", ticket.secret, fmt::join(ticket.addresses, "\n")));
}

PostedTicket::~PostedTicket() { ::unlink(path_.c_str()); }

}  // namespace clickmill
