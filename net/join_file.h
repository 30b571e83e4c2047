// What a role needs to join a job. While the job runs, its output folder has a copy that only the
// job's owner can read.
#pragma once

#include <string>
#include <vector>

#include "base/os/file.h"

namespace clickmill {

inline constexpr const char* kSecretVariable = "CLICKMILL_SECRET";

struct Ticket {
  std::string secret;
  std::vector<std::string> addresses;  // Any of them may be the one that reaches the scheduler.

  bool operator==(const Ticket&) const = default;
};

inline Path ticket_file(const Path& out) { return out / "clickmill.join"; }

std::string secret_from_environment();

// `join` is a job's output folder, or addresses with commas between them. A folder in which no job
// runs yet gives no addresses.
Ticket find_ticket(const std::string& join);

class PostedTicket {
 public:
  PostedTicket(const Path& out, const Ticket& ticket);
  PostedTicket(const PostedTicket&) = delete;
  PostedTicket& operator=(const PostedTicket&) = delete;
  ~PostedTicket();

 private:
  Path path_;
};

}  // namespace clickmill
