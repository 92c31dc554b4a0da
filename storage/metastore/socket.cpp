#include "storage/metastore/socket.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

#include "core/base/error.h"

namespace osmia::engine::metastore {
namespace {

[[noreturn]] void failWithErrorCode(int code) { throw SqlError("{}", std::generic_category().message(code)); }

void failUnlessToBeRepeated() {
  if (errno != EAGAIN && errno != EINTR) failWithErrorCode(errno);
}

}  // namespace

std::unique_ptr<Socket> Socket::connect(const std::string& host, const std::string& port, const Patience& patience) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int code = getaddrinfo(host.c_str(), port.c_str(), &wanted, &first))
    throw SqlError("{}", gai_strerror(code));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(first, freeaddrinfo);

  int code = 0;
  for (const addrinfo* address = first; address != nullptr; address = address->ai_next) {
    const int descriptor = ::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) {
      code = errno;
      continue;
    }
    auto socket = std::make_unique<Socket>(descriptor);
    code = ::connect(descriptor, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (code == EINPROGRESS) {
      socket->waitFor(POLLOUT, patience);
      socklen_t size = sizeof(code);
      getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &code, &size);
    }
    if (code == 0) return socket;
  }
  failWithErrorCode(code);
}

Socket::~Socket() { close(descriptor_); }

bool Socket::isReadyFor(int16_t events, std::chrono::milliseconds wait) const {
  pollfd request{.fd = descriptor_, .events = events};
  return poll(&request, 1, static_cast<int>(wait.count())) > 0;
}

bool Socket::isQuiet() const { return !isReadyFor(POLLIN, {}); }

void Socket::waitFor(int16_t events, const Patience& patience) const {
  constexpr std::chrono::milliseconds kStep(50);
  const auto start = std::chrono::steady_clock::now();
  while (!isReadyFor(events, kStep)) {
    const auto waited = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    patience.whileWaiting(waited);
    if (waited >= patience.timeout) throw SqlError("it did not answer within {} ms", patience.timeout.count());
  }
}

void Socket::send(std::string_view bytes, const Patience& patience) const {
  while (!bytes.empty()) {
    waitFor(POLLOUT, patience);
    const ssize_t count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0) failUnlessToBeRepeated();
    if (count > 0) bytes.remove_prefix(count);
  }
}

std::string_view Socket::receive(const Patience& patience) {
  while (true) {
    waitFor(POLLIN, patience);
    const ssize_t count = recv(descriptor_, buffer_.data(), buffer_.size(), 0);
    if (count >= 0) return {buffer_.data(), static_cast<size_t>(count)};
    failUnlessToBeRepeated();
  }
}

}  // namespace osmia::engine::metastore
