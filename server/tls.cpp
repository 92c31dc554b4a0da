#include "server/tls.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cstring>

#include "server/errors.h"

namespace osmia::server {
namespace {

class OpenSsl {
  static void* find(const char* symbol) {
    void* library = dlopen("libssl.so.3", RTLD_NOW | RTLD_LOCAL);
    void* function = library == nullptr ? nullptr : dlsym(library, symbol);
    if (function != nullptr) return function;
    throw Error(
        fmt::format("TLS needs OpenSSL 3: {}\n  Install the package libssl3, or on Red Hat openssl-libs.", dlerror()));
  }

 public:
  static const OpenSsl& get() {
    static const OpenSsl kLibrary;
    return kLibrary;
  }

#define OSMIA_SSL_FUNCTION(member, symbol) \
  decltype(&::symbol) member = reinterpret_cast<decltype(&::symbol)>(find(#symbol))

  OSMIA_SSL_FUNCTION(serverMethod, TLS_server_method);
  OSMIA_SSL_FUNCTION(newContext, SSL_CTX_new);
  OSMIA_SSL_FUNCTION(freeContext, SSL_CTX_free);
  OSMIA_SSL_FUNCTION(control, SSL_CTX_ctrl);
  OSMIA_SSL_FUNCTION(setPassphraseSource, SSL_CTX_set_default_passwd_cb);
  OSMIA_SSL_FUNCTION(useCertificates, SSL_CTX_use_certificate_chain_file);
  OSMIA_SSL_FUNCTION(useKey, SSL_CTX_use_PrivateKey_file);
  OSMIA_SSL_FUNCTION(checkKey, SSL_CTX_check_private_key);
  OSMIA_SSL_FUNCTION(newConnection, SSL_new);
  OSMIA_SSL_FUNCTION(freeConnection, SSL_free);
  OSMIA_SSL_FUNCTION(setDescriptor, SSL_set_fd);
  OSMIA_SSL_FUNCTION(accept, SSL_accept);
  OSMIA_SSL_FUNCTION(read, SSL_read_ex);
  OSMIA_SSL_FUNCTION(write, SSL_write_ex);
  OSMIA_SSL_FUNCTION(takeError, ERR_get_error);
  OSMIA_SSL_FUNCTION(reasonOf, ERR_reason_error_string);

#undef OSMIA_SSL_FUNCTION

  /// Why this thread's last call has failed.
  std::string cause() const {
    const unsigned long code = takeError();
    const char* reason = ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : reasonOf(code);
    return reason != nullptr ? reason : "the other side has left";
  }
};

class TlsStream final : public Stream {
 public:
  TlsStream(SSL_CTX* context, const Socket& socket) : connection_(ssl_.newConnection(context), ssl_.freeConnection) {
    if (connection_ && ssl_.setDescriptor(connection_.get(), socket.descriptor()) == 1 &&
        ssl_.accept(connection_.get()) == 1) {
      return;
    }
    throw ConnectionError(fmt::format("the TLS handshake has failed ({}); a client needs ssl=true", ssl_.cause()));
  }

  size_t readSome(char* out, size_t size) override {
    size_t count = 0;
    if (ssl_.read(connection_.get(), out, size, &count) != 1) throw Disconnected();
    return count;
  }

  void write(std::string_view bytes) override {
    size_t count = 0;
    if (ssl_.write(connection_.get(), bytes.data(), bytes.size(), &count) != 1) throw Disconnected();
  }

 private:
  const OpenSsl& ssl_ = OpenSsl::get();
  std::unique_ptr<SSL, void (*)(SSL*)> connection_;
};

}  // namespace

TlsContext::TlsContext(const std::string& certificateChainFile, const std::string& keyFile) {
  const OpenSsl& ssl = OpenSsl::get();
  context_.reset(ssl.newContext(ssl.serverMethod()), ssl.freeContext);
  if (!context_ || ssl.control(context_.get(), SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr) != 1)
    throw Error(fmt::format("OpenSSL failed to start: {}", ssl.cause()));
  // Left to itself, it would ask for a passphrase on the terminal.
  ssl.setPassphraseSource(context_.get(), [](char*, int, int, void*) { return -1; });
  if (ssl.useCertificates(context_.get(), certificateChainFile.c_str()) != 1)
    throw Error(fmt::format("cannot use `{}` as a certificate in PEM: {}", certificateChainFile, ssl.cause()));
  if (ssl.useKey(context_.get(), keyFile.c_str(), SSL_FILETYPE_PEM) != 1 || ssl.checkKey(context_.get()) != 1) {
    throw Error(fmt::format("cannot use `{}` as the certificate's key, in PEM and without a passphrase: {}", keyFile,
                            ssl.cause()));
  }
}

std::unique_ptr<Stream> TlsContext::accept(const Socket& socket) const {
  return std::make_unique<TlsStream>(context_.get(), socket);
}

}  // namespace osmia::server
