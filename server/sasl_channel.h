#pragma once

#include "server/stream.h"
#include "server/thrift.h"

namespace osmia::server {

struct Login {
  std::string user;
  std::string password;
};

/// Thrift's SASL transport with the mechanism PLAIN (RFC 4616): a login, and then frames that start with their size.
/// What breaks the protocol or a limit is a ConnectionError. Memory is taken only for bytes that have come.
class SaslChannel {
 public:
  static constexpr size_t kMostLoginBytes = 4 << 10;
  static constexpr size_t kMostCallBytes = 16 << 20;

  explicit SaslChannel(Stream& stream) : stream_(stream) {}

  /// One of the next two must follow.
  Login readLogin();
  void acceptLogin();
  /// Tells the client why, and throws.
  [[noreturn]] void refuseLogin(const std::string& reason);

  /// It lies in `message`. Clients send a call as one frame, or as several when their buffer fills.
  Call readCall(std::string& message);
  void writeFrame(std::string_view message);

 private:
  enum class Status : uint8_t { Start = 1, Ok = 2, Bad = 3, Error = 4, Complete = 5 };

  void receive(size_t size, std::string& out);
  int64_t receiveInteger(size_t size);
  std::string receiveLoginPayload();
  void receiveFrame(std::string& message);
  void sendStatus(Status status, std::string_view payload);

  Stream& stream_;
};

}  // namespace osmia::server
