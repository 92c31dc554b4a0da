#pragma once

#include <atomic>

#include "server/sasl_channel.h"
#include "server/service.h"
#include "server/tls.h"

namespace osmia::server {

struct ServerOptions {
  std::string host = "127.0.0.1";
  /// 0 for any that is free.
  uint16_t port = 10000;
  /// It goes with any user name.
  std::string password;
  /// Both or neither. An address other than loopback needs them.
  std::string certificateFile;
  std::string keyFile;
  /// What every client may do.
  GuestOptions guest;
  size_t mostConnections = 256;
  /// How long a client may neither call nor read, while no statement of its own runs.
  std::chrono::seconds idleTimeout = std::chrono::hours(4);
  /// Takes a line for the owner about a client that was turned away. It is called on any thread.
  std::function<void(const std::string& line)> log = [](const std::string&) {};
};

/// What the clients of one server share.
struct ServerState {
  const Database database;
  ServerOptions options;
  std::optional<TlsContext> tls = {};
  Sessions sessions = {};
  /// Of the clients that have logged in.
  std::atomic<size_t> connectionCount = 0;
};

/// One connection, and the thread that serves it. That thread simply waits for its socket and its statements. The
/// public functions are for the server's thread, which ends those waits when it must.
class Client {
 public:
  /// `onChange` is called on the client's thread when it has logged in, and when it has ended.
  Client(std::unique_ptr<Socket> socket, ServerState& server, std::function<void()> onChange);
  ~Client();

  int descriptor() const { return socket_->descriptor(); }
  bool isLoggingIn() const { return service_ == nullptr; }
  Clock::time_point silentSince() const { return silentSince_; }
  bool isLeaving() const { return leavesBy_.has_value(); }
  bool hasEnded() const { return hasEnded_; }

  /// Takes no further call, and stops its statements. The reply to a call under way gets a moment to leave.
  void dismiss();
  /// Enforces the deadlines of the connection and of its statements.
  void watch(Clock::time_point now);

 private:
  void serve();
  std::string logIn(SaslChannel& channel);
  void answerCalls(SaslChannel& channel);
  void log(std::string_view what) const;

  const std::unique_ptr<Socket> socket_;
  ServerState& server_;
  const std::function<void()> onChange_;

  // The client's thread writes these.
  std::optional<Service> ownService_;
  /// Null until it has logged in.
  std::atomic<Service*> service_ = nullptr;
  bool isCounted_ = false;
  /// When it connected, or last sent or got a whole message. It is the end of time while a call is being answered.
  std::atomic<Clock::time_point> silentSince_ = Clock::now();
  std::atomic<bool> hasEnded_ = false;

  // The server's thread writes these.
  Clock::time_point lastSeenRunning_;
  std::optional<Clock::time_point> leavesBy_;

  std::thread thread_;
};

}  // namespace osmia::server
