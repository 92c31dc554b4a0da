#include "storage/mysql/login_guard.h"

#include <mariadb/errmsg.h>
#include <sys/socket.h>

#include <fstream>

#include "core/base/check.h"

namespace osmia::engine {
namespace {

constexpr my_bool kYes = 1;
constexpr my_bool kNo = 0;

bool isConnected(int socket) {
  sockaddr_storage peer{};
  socklen_t size = sizeof(peer);
  return getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &size) == 0;
}

/// From version 3.4.2 the library checks no name in the certificate of these two hosts. That release is known by its
/// new option for checking certificates, which the headers of an older one lack.
bool skipsCheckOfName(const ClientLibrary& client, std::string_view host) {
  if (host != "127.0.0.1" && host != "::1") return false;
  const auto verificationCallback = static_cast<mysql_option>(MARIADB_OPT_SERVER_PLUGINS + 2);
  const std::unique_ptr<MYSQL, void (*)(MYSQL*)> trial(client.create(nullptr), client.close);
  return !trial || client.setOption(trial.get(), verificationCallback, nullptr) == 0;
}

/// The next `size` bytes, which stay in the socket. Fewer if the server hangs up first.
std::string peek(int socket, int size, const std::function<void()>& waitForBytes) {
  const auto wakeAt = [&](int bytes) { setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof(bytes)); };
  wakeAt(size);
  waitForBytes();
  wakeAt(1);
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(0, recv(socket, bytes.data(), bytes.size(), MSG_PEEK | MSG_DONTWAIT)));
  return bytes;
}

uint32_t littleEndian(std::string_view bytes) {
  uint32_t number = 0;
  for (size_t i = 0; i < bytes.size(); ++i) number |= uint32_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  return number;
}

/// The capabilities in the first packet. Nothing if that is no greeting but, say, the error "Too many connections".
std::optional<uint32_t> peekCapabilities(int socket, const std::function<void()>& waitForBytes) {
  // A packet starts with three bytes of length and a sequence number.
  constexpr int kHeaderSize = 4;
  constexpr uint32_t kLongestGreeting = 1024;
  const uint32_t length = littleEndian(peek(socket, kHeaderSize, waitForBytes).substr(0, 3));
  if (length > kLongestGreeting) return std::nullopt;
  const std::string packet = peek(socket, kHeaderSize + static_cast<int>(length), waitForBytes);

  // A greeting has the protocol's version, the server's version ended by a zero byte, four bytes of session number,
  // eight of salt, a filler, and the low two bytes of the capabilities.
  constexpr char kProtocolVersion = 10;
  constexpr size_t kVersionEndToCapabilities = 1 + 4 + 8 + 1;
  const size_t versionEnd = packet.find('\0', kHeaderSize);
  if (versionEnd == std::string::npos || packet[kHeaderSize] != kProtocolVersion) return std::nullopt;
  const size_t capabilities = versionEnd + kVersionEndToCapabilities;
  if (capabilities + 2 > packet.size()) return std::nullopt;
  return littleEndian(packet.substr(capabilities, 2));
}

}  // namespace

LoginGuard::LoginGuard(MYSQL* session, const MysqlServer& server, std::string_view address)
    : session_(session), security_(server.security), host_(server.host), address_(address) {
  set(MARIADB_OPT_RESTRICTED_AUTH, "-");
}

void LoginGuard::awaitGreeting(const std::function<void()>& waitForBytes) {
  const int socket = client_.socket(session_);
  if (state_ != State::AwaitingGreeting || !isConnected(socket)) return;
  state_ = State::Barred;
  const std::optional<uint32_t> capabilities = peekCapabilities(socket, waitForBytes);
  if (!capabilities) return;  // The library reads the same bytes, and says what is wrong.
  if (security_.mode != TlsMode::Disabled && (*capabilities & CLIENT_SSL) != 0) return allowEncryptedLogin();
  if (security_.mode >= TlsMode::Required)
    throw SqlError("MySQL at {} offers no TLS, which the jdbc options ask for", address_);
  allowUnencryptedLogin();
}

void LoginGuard::allowEncryptedLogin() {
  if (security_.mode == TlsMode::VerifyIdentity && skipsCheckOfName(client_, host_)) {
    throw SqlError("this release of MariaDB's client library does not check the certificate's name for `{}`", host_)
        .withHint("Write localhost, or ask only for sslMode=VERIFY_CA.");
  }
  set(MYSQL_OPT_SSL_ENFORCE, &kYes);
  if (!security_.tlsVersions.empty()) set(MARIADB_OPT_TLS_VERSION, security_.tlsVersions.c_str());
  // Given authorities, the library checks the certificate against them.
  const bool checksCertificate = !security_.authorityFile.empty() || security_.mode >= TlsMode::VerifyCa;
  if (!security_.authorityFile.empty()) {
    set(MYSQL_OPT_SSL_CA, security_.authorityFile.c_str());
  } else if (checksCertificate) {
    set(MYSQL_OPT_SSL_CAPATH, "/etc/ssl/certs");
  }
  // This switch adds the check of the host name. From version 3.4 it is on by default and governs every check, so it
  // is never turned off where one is wanted.
  if (security_.mode == TlsMode::VerifyIdentity) set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &kYes);
  if (!checksCertificate) set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &kNo);
  set(MARIADB_OPT_RESTRICTED_AUTH, nullptr);
  state_ = State::Encrypted;
}

void LoginGuard::allowUnencryptedLogin() {
  set(MYSQL_OPT_SSL_ENFORCE, &kNo);
  set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &kNo);
  const std::string& keyFile = security_.publicKeyFile;
  if (!keyFile.empty()) {
    // The library would ask the server for a key in silence.
    if (std::ifstream(keyFile).peek() == EOF)
      throw SqlError("cannot read `{}`, which the jdbc option `serverRSAPublicKeyFile` names", keyFile);
    set(MYSQL_SERVER_PUBLIC_KEY, keyFile.c_str());
  }
  std::string plugins = "mysql_native_password,client_ed25519,parsec";
  if (security_.mayAskForPublicKey || !keyFile.empty()) {
    plugins += ",caching_sha2_password,sha256_password";
  } else {
    set(MYSQL_DEFAULT_AUTH, "mysql_native_password");  // Not the server's default, which the account may not use.
  }
  set(MARIADB_OPT_RESTRICTED_AUTH, plugins.c_str());
  state_ = State::Unencrypted;
}

void LoginGuard::checkOutcome() const {
  const unsigned error = client_.errorNumber(session_);
  if (error == 0) OSMIA_CHECK(state_ == (client_.cipher(session_) != nullptr ? State::Encrypted : State::Unencrypted));
  if (error == CR_PLUGIN_NOT_ALLOWED && state_ == State::Unencrypted) {
    throw SqlError("MySQL at {} asks for the password in a way that is not safe without TLS", address_)
        .withHint(security_.mayAskForPublicKey
                      ? "Connect with TLS."
                      : "Connect with TLS, give serverRSAPublicKeyFile, or remove allowPublicKeyRetrieval=false.");
  }
  if (error == CR_SSL_CONNECTION_ERROR && security_.mode == TlsMode::Preferred) {
    throw SqlError("MySQL at {}: {} (error {})", address_, client_.errorText(session_), error)
        .withHint("The jdbc option sslMode=DISABLED connects without encryption.");
  }
}

}  // namespace osmia::engine
