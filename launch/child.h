#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace clickmill {

struct ChildOptions {
  std::vector<std::string> arguments;    // After the program's name.
  std::vector<std::string> environment;  // NAME=VALUE, added to our own unless it has that name.
  std::vector<int> descriptors;          // The file descriptors that the child inherits.
  int standard_output = -1;
  bool own_group = false;

  void add(const std::string& flag, const std::string& value) {
    arguments.insert(arguments.end(), {flag, value});
  }
  void inherit(const std::string& flag, int descriptor) {
    add(flag, std::to_string(descriptor));
    descriptors.push_back(descriptor);
  }
};

// A child process that runs this program. It is killed when this object is destroyed, or when the
// thread that created it ends for any reason, so create it on the main thread.
class Child {
 public:
  explicit Child(const ChildOptions& options);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  // Its wait status, once it has ended.
  std::optional<int> status();
  void signal(int number) const;

 private:
  pid_t pid_;
  std::optional<int> status_;
};

// Has the kernel kill this process when its parent ends.
void die_with_parent(pid_t parent);

}  // namespace clickmill
