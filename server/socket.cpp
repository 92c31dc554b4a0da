#include "server/socket.h"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "server/errors.h"

namespace osmia::server {
namespace {

void setOption(int descriptor, int level, int option, int value) {
  setsockopt(descriptor, level, option, &value, sizeof(value));
}

/// A machine that has lost power or its network closes nothing. These probes find that out within two minutes.
void probeWhenSilent(int descriptor) {
  setOption(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
  setOption(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  setOption(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  setOption(descriptor, IPPROTO_TCP, TCP_KEEPCNT, 6);
}

}  // namespace

Endpoint Endpoint::of(const std::string& host, uint16_t port) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found))
    throw Error(fmt::format("cannot find the address of `{}`: {}", host, gai_strerror(failure)));
  Endpoint endpoint{.size = found->ai_addrlen};
  std::memcpy(&endpoint.address, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return endpoint;
}

bool Endpoint::isLoopback() const {
  if (address.ss_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
  return ntohl(reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

std::string Endpoint::toString() const {
  char host[NI_MAXHOST] = "";
  char port[NI_MAXSERV] = "";
  getnameinfo(reinterpret_cast<const sockaddr*>(&address), size, host, sizeof(host), port, sizeof(port),
              NI_NUMERICHOST | NI_NUMERICSERV);
  return address.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::unique_ptr<Socket> Socket::listenAt(Endpoint endpoint) {
  const int descriptor = socket(endpoint.address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  auto listener = std::make_unique<Socket>(descriptor, endpoint);
  if (descriptor >= 0) setOption(descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
  if (descriptor < 0 || bind(descriptor, endpoint.data(), endpoint.size) != 0 || listen(descriptor, SOMAXCONN) != 0) {
    const int cause = errno;
    throw Error(fmt::format("cannot listen at {}: {}", endpoint.toString(), std::strerror(cause)));
  }
  getsockname(descriptor, listener->endpoint_.data(), &listener->endpoint_.size);  // For the port 0.
  return listener;
}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::unique_ptr<Socket> Socket::accept() const {
  Endpoint peer;
  const int descriptor = accept4(descriptor_, peer.data(), &peer.size, SOCK_CLOEXEC);
  if (descriptor < 0) return nullptr;
  setOption(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
  probeWhenSilent(descriptor);
  return std::make_unique<Socket>(descriptor, peer);
}

size_t Socket::readSome(char* out, size_t size) {
  const ssize_t count = TEMP_FAILURE_RETRY(recv(descriptor_, out, size, 0));
  if (count <= 0) throw Disconnected();
  return count;
}

void Socket::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) throw Disconnected();
    bytes.remove_prefix(count);
  }
}

void Socket::stopReading() const { shutdown(descriptor_, SHUT_RD); }
void Socket::disconnect() const { shutdown(descriptor_, SHUT_RDWR); }

}  // namespace osmia::server
