#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

namespace osmia::engine::metastore {

/// A TCP connection. Its errors give only the cause; the caller names the server.
class Socket {
 public:
  /// How to wait for the other side.
  struct Patience {
    std::chrono::milliseconds timeout;
    /// Called many times a second, with how long the wait has lasted. It may throw to end it.
    std::function<void(std::chrono::milliseconds waited)> whileWaiting;
  };

  static std::unique_ptr<Socket> connect(const std::string& host, const std::string& port, const Patience& patience);

  /// Takes a descriptor that does not block.
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  void send(std::string_view bytes, const Patience& patience) const;
  /// Valid until the next call. Empty once the other side has closed the connection.
  std::string_view receive(const Patience& patience);
  /// Whether the other side has neither sent anything nor closed it.
  bool isQuiet() const;

 private:
  bool isReadyFor(int16_t events, std::chrono::milliseconds wait) const;
  void waitFor(int16_t events, const Patience& patience) const;

  int descriptor_;
  std::string buffer_ = std::string(size_t{64} << 10, '\0');
};

}  // namespace osmia::engine::metastore
