#pragma once

#include "server/socket.h"

struct ssl_ctx_st;

namespace osmia::server {

/// The server's side of TLS 1.2 and later. OpenSSL takes milliseconds to load, so that happens here. Thread-safe.
class TlsContext {
 public:
  /// Both files are in PEM. Throws an Error that names the one at fault, or the package that is missing.
  TlsContext(const std::string& certificateChainFile, const std::string& keyFile);

  /// Waits for the handshake. The socket outlives the stream.
  std::unique_ptr<Stream> accept(const Socket& socket) const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace osmia::server
