#include "net/shared_memory.h"

#include <array>
#include <deque>
#include <vector>

#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"

namespace clickmill {
namespace {

// What the client says on the socket. A new or longer buffer comes with its descriptor. The
// listener replies with the length of the answer.
struct Notice {
  uint64_t buffer;
  uint64_t request_bytes;
  uint64_t answer_room;
};

File unix_socket() {
  return {::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "a local socket"};
}

// Calls bind() or connect(), and returns whether that worked.
template <class Call>
bool at_name(const Call& call, const File& socket, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = name.copy(address.sun_path, sizeof(address.sun_path) - 1);
  return call(socket.descriptor(), reinterpret_cast<sockaddr*>(&address),
              offsetof(sockaddr_un, sun_path) + length) == 0;
}

// Any user can reach a name in the abstract namespace, or take one.
bool is_of_this_user(const File& socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  return ::getsockopt(socket.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == ::geteuid();
}

// A message that can carry a descriptor.
struct Parcel {
  Parcel(void* bytes, size_t length) : data{bytes, length} {}

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

bool say(const File& socket, std::string_view bytes, const File* enclosed = nullptr) {
  Parcel parcel(const_cast<char*>(bytes.data()), bytes.size());
  cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header);
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  if (enclosed != nullptr) write_at(CMSG_DATA(rights), 0, enclosed->descriptor());
  if (enclosed == nullptr) parcel.header.msg_controllen = 0;
  return ::sendmsg(socket.descriptor(), &parcel.header, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

// Returns the part of `room` that was filled, which is empty if the other side is gone.
std::string_view hear(const File& socket, std::span<char> room, std::optional<File>& enclosed) {
  Parcel parcel(room.data(), room.size());
  const ssize_t length =
      ::recvmsg(socket.descriptor(), &parcel.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (length <= 0) return {};
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header))
    enclosed.emplace(read_at<int>(CMSG_DATA(rights)), "shared memory");
  return {room.data(), static_cast<size_t>(length)};
}

class SharedRequester : public Requester {
 public:
  SharedRequester(File socket, std::string address, Seconds patience)
      : socket_(std::move(socket)), address_(std::move(address)), patience_(patience) {}

  bool shares_memory() const override { return true; }

  char* append(size_t bytes) override {
    return reserve(length_ + bytes).pages.as<char>() + std::exchange(length_, length_ + bytes);
  }

  // A failure comes to light in receive().
  void send(size_t answer_room) override {
    Buffer& buffer = reserve(length_ + answer_room);
    const Notice& notice = in_flight_.emplace_back(
        Notice{*std::exchange(filling_, std::nullopt), std::exchange(length_, 0), answer_room});
    if (!say(socket_, bytes_of(std::span(&notice, 1)), buffer.unsent ? &*buffer.unsent : nullptr))
      ::shutdown(socket_.descriptor(), SHUT_WR);  // Or a later answer would pass for this one's.
    buffer.unsent.reset();
  }

  std::string_view receive() override {
    const uint64_t length = wait_for_answer();
    const Notice notice = in_flight_.front();
    in_flight_.pop_front();
    idle_.push_back(notice.buffer);
    return buffers_[notice.buffer].pages.bytes().substr(notice.request_bytes, length);
  }

 private:
  struct Buffer {
    Pages pages;
    std::optional<File> unsent;  // Until the other side has it.
  };

  // Returns the buffer of the next request, with room for `bytes`. The buffer that was used last is
  // the likeliest to be in the cache.
  Buffer& reserve(size_t bytes) {
    if (!filling_ && idle_.empty()) {
      filling_ = buffers_.size();
      buffers_.emplace_back();
    } else if (!filling_) {
      filling_ = idle_.back();
      idle_.pop_back();
    }
    Buffer& buffer = buffers_[*filling_];
    if (buffer.pages.bytes().size() > bytes) return buffer;
    // Pages that are never touched take no memory, so growing can be rare.
    const File& file = buffer.unsent.emplace(File::in_memory("clickmill"));
    const Pages shorter = std::exchange(buffer.pages, Pages::shared(file, 2 * bytes + (1 << 20)));
    std::copy_n(shorter.as<char>(), length_, buffer.pages.as<char>());
    return buffer;
  }

  // A listener that has died is treated as a silent one, so that the scheduler notices it first.
  uint64_t wait_for_answer() {
    uint64_t length = 0;
    for (std::optional<SilenceTimer> silence;;) {
      const ssize_t count = ::recv(socket_.descriptor(), &length, sizeof(length), MSG_DONTWAIT);
      if (count == sizeof(length)) return length;
      const bool alive = count < 0 && errno == EAGAIN;
      if (!silence) silence.emplace();
      if (silence->after(0) > patience_) throw PeerLost(address_);
      pollfd readable{socket_.descriptor(), POLLIN, 0};
      ::poll(&readable, alive ? 1 : 0, kTick.count());
    }
  }

  File socket_;
  std::string address_;
  Seconds patience_;
  std::deque<Buffer> buffers_;
  std::vector<uint64_t> idle_;
  std::optional<uint64_t> filling_;
  size_t length_ = 0;
  std::deque<Notice> in_flight_;
};

}  // namespace

std::unique_ptr<Requester> connect_on_this_host(const pb::Endpoint& endpoint, Seconds patience) {
  // `ulimit -f` holds for files in memory too.
  rlimit file_size{};
  ::getrlimit(RLIMIT_FSIZE, &file_size);
  if (endpoint.local_socket().empty() || file_size.rlim_cur != RLIM_INFINITY) return nullptr;
  File socket = unix_socket();
  if (!at_name(::connect, socket, endpoint.local_socket()) || !is_of_this_user(socket) ||
      !say(socket, endpoint.local_password()))
    return nullptr;
  return std::make_unique<SharedRequester>(std::move(socket), endpoint.address(), patience);
}

SharedListener::SharedListener(const std::string& socket_name, int wake)
    : epoll_(::epoll_create1(EPOLL_CLOEXEC), "epoll"), wake_(wake) {
  watch(wake);
  if (socket_name.empty()) return;
  const File& socket = socket_.emplace(unix_socket());
  if (!at_name(::bind, socket, socket_name) || ::listen(socket.descriptor(), SOMAXCONN) != 0)
    throw failure("cannot listen on a local socket: {}", errno_text());
  watch(socket.descriptor());
  endpoint_.set_local_socket(socket_name);
  endpoint_.set_local_password(Network::new_secret());
}

void SharedListener::watch(int descriptor) const {
  epoll_event event{.events = EPOLLIN, .data = {.fd = descriptor}};
  if (::epoll_ctl(epoll_.descriptor(), EPOLL_CTL_ADD, descriptor, &event) != 0)
    throw failure("cannot wait for a socket: {}", errno_text());
}

void SharedListener::accept() {
  File socket(::accept4(socket_->descriptor(), nullptr, nullptr, SOCK_CLOEXEC), "a local socket");
  if (!is_of_this_user(socket)) return;
  const int descriptor = socket.descriptor();
  watch(descriptor);
  clients_.emplace(descriptor, Client{std::move(socket)});
}

// Returns false if the client is gone, or is not to be trusted.
bool SharedListener::answer(Client& client, const Answerer& answerer) const {
  std::array<char, 128> room{};
  std::optional<File> enclosed;
  const std::string_view said = hear(client.socket, room, enclosed);
  if (!std::exchange(client.admitted, true)) return said == endpoint_.local_password();
  if (said.size() != sizeof(Notice)) return false;
  const auto notice = read_at<Notice>(said.data());
  Pages& buffer = client.buffers[notice.buffer];
  if (enclosed) buffer = Pages::shared(*enclosed, enclosed->size());
  const size_t size = buffer.bytes().size();
  if (notice.request_bytes > size || notice.answer_room > size - notice.request_bytes) return false;
  const uint64_t length = answerer(buffer.bytes().substr(0, notice.request_bytes),
                                   {buffer.as<char>() + notice.request_bytes, notice.answer_room});
  return say(client.socket, bytes_of(std::span(&length, 1)));
}

bool SharedListener::answer_waiting(const Answerer& answerer, bool wait) {
  std::array<epoll_event, 16> events{};
  const int count = ::epoll_wait(epoll_.descriptor(), events.data(), events.size(), wait ? -1 : 0);
  bool woken = false;
  for (int i = 0; i < count; ++i) {
    const int descriptor = events[i].data.fd;
    const auto client = clients_.find(descriptor);
    if (descriptor == wake_) {
      woken = true;
    } else if (client == clients_.end()) {
      accept();
    } else if (!answer(client->second, answerer)) {
      clients_.erase(client);
    }
  }
  return woken;
}

}  // namespace clickmill
