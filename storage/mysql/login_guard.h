#pragma once

#include <functional>

#include "storage/mysql/client_library.h"
#include "storage/mysql/jdbc_options.h"

namespace osmia::engine {

/// Keeps the client library from sending a credential less safely than the options allow.
///
/// A server speaks first, and its greeting says whether it offers TLS. Told to use TLS, the library logs in to a server
/// that offers none all the same, and then sends MySQL 8 the password as clear text, believing the line to be
/// encrypted. So the guard reads the greeting first, where it waits in the socket, and only then tells the library what
/// to do. Invariants:
///
///   1. Until the greeting has been seen, the library may use no way of logging in, and so sends nothing.
///   2. The library is told to use TLS only if this very greeting offers it.
///   3. Without TLS, it may use only the ways that hash or encrypt the password.
class LoginGuard {
 public:
  /// Before the library starts to connect. `address` is for errors.
  LoginGuard(MYSQL* session, const MysqlServer& server, std::string_view address);

  /// Each time before the library is resumed. Once the socket is connected, this waits for the greeting, and throws if
  /// it lacks the TLS that is required. `waitForBytes` returns when the socket is readable.
  void awaitGreeting(const std::function<void()>& waitForBytes);

  /// After the library has ended. Throws if it failed for a reason that lies in these options.
  void checkOutcome() const;

 private:
  enum class State : uint8_t { AwaitingGreeting, Barred, Encrypted, Unencrypted };

  void allowEncryptedLogin();
  void allowUnencryptedLogin();
  void set(mysql_option option, const void* value) const { client_.set(session_, option, value); }

  const ClientLibrary& client_ = ClientLibrary::get();
  MYSQL* session_;
  const MysqlSecurity& security_;
  std::string_view host_;
  std::string_view address_;
  State state_ = State::AwaitingGreeting;
};

}  // namespace osmia::engine
