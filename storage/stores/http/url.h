#pragma once

#include <map>
#include <string>
#include <string_view>

namespace osmia::engine {

using UrlQuery = std::map<std::string, std::string>;

/// Escapes every byte but `/` and the unreserved characters of RFC 3986.
std::string encodeUrlPath(std::string_view path);

/// `a=1&b=`, sorted, and with `/` escaped too. This is also the form that AWS signs.
std::string encodeUrlQuery(const UrlQuery& query);

/// Undoes escapes, and reads `+` as a space.
std::string decodeUrlValue(std::string_view text);

/// `host:port`, where the port may be missing and the host may be an IPv6 address in brackets.
struct HostAndPort {
  std::string host;
  std::string port;

  static HostAndPort of(std::string_view authority);
  /// False for anything that would be more than a host and a port within a URL.
  bool isValid() const;
  std::string text() const { return port.empty() ? host : host + ":" + port; }
};

/// What lies between `://` and the path.
std::string_view authorityOf(std::string_view url);

}  // namespace osmia::engine
