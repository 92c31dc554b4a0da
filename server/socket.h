#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <memory>
#include <string>

#include "server/stream.h"

namespace osmia::server {

/// An address and a port, of IPv4 or IPv6.
struct Endpoint {
  /// The first address that the host has. Throws an Error if it has none.
  static Endpoint of(const std::string& host, uint16_t port);

  bool isLoopback() const;
  /// As in `127.0.0.1:10000` or `[::1]:10000`.
  std::string toString() const;
  sockaddr* data() { return reinterpret_cast<sockaddr*>(&address); }

  sockaddr_storage address = {};
  socklen_t size = sizeof(address);
};

/// A TCP socket: one that listens, or one that it has accepted.
class Socket final : public Stream {
 public:
  /// Throws an Error that names the endpoint.
  static std::unique_ptr<Socket> listenAt(Endpoint endpoint);

  Socket(int descriptor, const Endpoint& endpoint) : descriptor_(descriptor), endpoint_(endpoint) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() override;

  int descriptor() const { return descriptor_; }
  /// Where it listens, or where its client is.
  const Endpoint& endpoint() const { return endpoint_; }

  /// It does not wait. Null if no client can be had now.
  std::unique_ptr<Socket> accept() const;

  size_t readSome(char* out, size_t size) override;
  void write(std::string_view bytes) override;

  /// These two may be called from any thread, and end the calls that are waiting.
  void stopReading() const;
  void disconnect() const;

 private:
  int descriptor_;
  Endpoint endpoint_;
};

}  // namespace osmia::server
