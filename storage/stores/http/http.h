#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

namespace osmia::engine {

/// Names are in lower case.
using HttpHeaders = std::map<std::string, std::string, std::less<>>;

struct HttpOptions {
  std::chrono::milliseconds connectTimeout;
  /// How long a request may go without a byte sent or received.
  std::chrono::milliseconds stallTimeout;
  /// A PEM file of the certificates to trust in place of the system's. Servers are always verified.
  std::string trustedCertificates = {};
  /// `host:port`. The proxy variables of the environment are not read.
  std::string proxy = {};
  std::string proxyUser = {};
  std::string proxyPassword = {};
};

struct HttpRequest {
  std::string method;
  std::string url = {};
  HttpHeaders headers = {};
  std::string_view body = {};
  /// In place of `body`, for one of unknown length. It fills some of a buffer and says how much: 0 at the end, and
  /// nothing to break the request off. It may wait.
  std::function<std::optional<size_t>(std::span<char>)> streamedBody = {};
  /// If given, the body of a success goes here, and must not be longer.
  std::span<char> destination = {};
};

struct HttpResponse {
  enum class Failure : uint8_t { None, Transient, Lasting };

  /// Whether a whole response has come, whatever its status. If not, `failureText` says why, and names the server.
  Failure failure = Failure::None;
  std::string failureText;

  long status = 0;
  HttpHeaders headers;
  std::string body;
  size_t bytesAtDestination = 0;

  bool isSuccess() const { return failure == Failure::None && status >= 200 && status < 300; }
  /// Empty if it is missing.
  std::string_view header(std::string_view name) const;
  /// A header's date, in nanoseconds since 1970.
  std::optional<int64_t> time(std::string_view name) const;
};

/// Makes one request, on a connection that the process keeps for later ones, and follows no redirect. Any number of
/// threads may call it at once. It gives up about a second after `isCancelled` has turned true.
HttpResponse sendHttpRequest(const HttpRequest& request, const HttpOptions& options,
                             const std::function<bool()>& isCancelled);

}  // namespace osmia::engine
