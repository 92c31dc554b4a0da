#include "storage/mysql/mysql_connection.h"

#include <dlfcn.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <utility>

namespace osmia::engine {
namespace {

/// A machine that vanishes closes no socket. With these probes, that is noticed within a minute.
void probeWhenIdle(int socket) {
  const auto set = [&](int level, int option, int value) { setsockopt(socket, level, option, &value, sizeof(value)); };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 20);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set(IPPROTO_TCP, TCP_KEEPCNT, 4);
}

}  // namespace

void* ClientLibrary::find(const char* symbol) {
  void* library = dlopen("libmariadb.so.3", RTLD_NOW | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, symbol);
  if (function == nullptr) {
    throw SqlError("a jdbc table needs MariaDB's client library: {}", dlerror())
        .withHint("On Debian and Ubuntu, install the package libmariadb3.");
  }
  return function;
}

const ClientLibrary& ClientLibrary::get() {
  static const ClientLibrary kLibrary = [] {
    const ClientLibrary library;
    if (library.startLibrary(0, nullptr, nullptr) != 0) throw SqlError("MariaDB's client library failed to start");
    return library;
  }();
  return kLibrary;
}

MysqlConnection::Handles::~Handles() {
  const ClientLibrary& client = ClientLibrary::get();
  if (unreadRows != nullptr) {
    // Freeing a result reads it to its end, unless the socket is gone.
    shutdown(client.socket(session), SHUT_RDWR);
    client.freeResult(unreadRows);
  }
  client.close(session);
}

MysqlConnection::MysqlConnection(const MysqlServer& server, const StatementContext* context)
    : context_(context), address_(fmt::format("{}:{}", server.host, server.port)), timeout_(server.connectTimeout) {
  handles_.session = client_.create(nullptr);
  if (handles_.session == nullptr) throw std::bad_alloc();
  setOptions(server);
  connect(server);
  timeout_ = server.replyTimeout;
  // A server may ignore the character set of the handshake, and would drop a reader that pauses for a minute.
  execute("SET NAMES utf8mb4, SESSION net_write_timeout = 86400");
}

void MysqlConnection::setOptions(const MysqlServer& server) const {
  const auto set = [&](mysql_option option, const void* value) {
    if (client_.setOption(handles_.session, option, value) != 0)
      throw SqlError("MariaDB's client library refuses its option {}", static_cast<int>(option));
  };
  // Calls that can be suspended run on a stack of their own, which name lookup and TLS must fit in.
  const size_t stackBytes = size_t{1} << 20;
  // As in JDBC, `localhost` means TCP and not the Unix socket.
  const unsigned protocol = MYSQL_PROTOCOL_TCP;
  // LOCAL INFILE would let the server ask for any file on this machine.
  const unsigned sendsFiles = 0;
  const my_bool yes = 1;
  set(MYSQL_OPT_NONBLOCK, &stackBytes);
  set(MYSQL_OPT_PROTOCOL, &protocol);
  set(MYSQL_OPT_LOCAL_INFILE, &sendsFiles);
  set(MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (server.encryption >= Encryption::Required) set(MYSQL_OPT_SSL_ENFORCE, &yes);
  if (server.encryption == Encryption::Verified) set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &yes);
  if (!server.certificateFile.empty()) set(MYSQL_OPT_SSL_CA, server.certificateFile.c_str());
}

void MysqlConnection::connect(const MysqlServer& server) {
  MYSQL* connected = nullptr;
  complete(client_.startConnect(&connected, handles_.session, server.host.c_str(), server.user.c_str(),
                                server.password.c_str(), server.database.empty() ? nullptr : server.database.c_str(),
                                server.port, nullptr, 0),
           [&](int events) { return client_.resumeConnect(&connected, handles_.session, events); });
  if (connected == nullptr) throwIfFailed();
  if (server.encryption != Encryption::Off && client_.cipher(handles_.session) == nullptr)
    throw SqlError("MySQL at {} offers no TLS, which the jdbc options ask for", address_);
  probeWhenIdle(client_.socket(handles_.session));
}

void MysqlConnection::execute(std::string_view sql) {
  if (context_ != nullptr) context_->checkCancelled();
  int failed = 0;
  complete(client_.startQuery(&failed, handles_.session, sql.data(), sql.size()),
           [&](int events) { return client_.resumeQuery(&failed, handles_.session, events); });
  if (failed != 0) throwIfFailed();
  handles_.unreadRows = client_.streamResult(handles_.session);
}

std::span<const MYSQL_FIELD> MysqlConnection::fields() const {
  if (handles_.unreadRows == nullptr) return {};
  return {client_.fields(handles_.unreadRows), client_.fieldCount(handles_.unreadRows)};
}

bool MysqlConnection::nextRow() {
  if (handles_.unreadRows == nullptr) return false;
  complete(client_.startFetch(&row_, handles_.unreadRows),
           [&](int events) { return client_.resumeFetch(&row_, handles_.unreadRows, events); });
  if (row_ == nullptr) {
    throwIfFailed();
    client_.freeResult(std::exchange(handles_.unreadRows, nullptr));
    return false;
  }
  lengths_ = client_.lengths(handles_.unreadRows);
  return true;
}

void MysqlConnection::complete(int awaited, const std::function<int(int events)>& resume) {
  try {
    while (awaited != 0) awaited = resume(waitFor(awaited));
  } catch (...) {
    // A suspended call cannot be dropped, only made to fail.
    shutdown(client_.socket(handles_.session), SHUT_RDWR);
    while (awaited != 0) awaited = resume(MYSQL_WAIT_TIMEOUT);
    throw;
  }
}

int MysqlConnection::waitFor(int awaited) const {
  constexpr int kMillisecondsBetweenChecks = 50;
  const int events =
      ((awaited & MYSQL_WAIT_READ) != 0 ? POLLIN : 0) | ((awaited & MYSQL_WAIT_WRITE) != 0 ? POLLOUT : 0);
  pollfd socket{client_.socket(handles_.session), static_cast<short>(events), 0};
  const auto deadline = std::chrono::steady_clock::now() + timeout_;
  while (poll(&socket, 1, kMillisecondsBetweenChecks) <= 0) {
    if (context_ != nullptr) context_->checkCancelled();
    if (timeout_.count() > 0 && std::chrono::steady_clock::now() > deadline) {
      throw SqlError("MySQL at {} has not answered for {} ms", address_, timeout_.count())
          .withHint("The jdbc options connectTimeout and socketTimeout set this limit.");
    }
  }
  return awaited & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE);
}

void MysqlConnection::throwIfFailed() const {
  if (const unsigned number = client_.errorNumber(handles_.session); number != 0)
    throw SqlError("MySQL at {}: {} (error {})", address_, client_.errorText(handles_.session), number);
}

}  // namespace osmia::engine
