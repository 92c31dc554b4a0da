#include "storage/stores/http/url.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/base/ascii.h"

namespace osmia::engine {
namespace {

bool isUnreserved(char c) { return isLetter(c) || isDigit(c) || c == '-' || c == '.' || c == '_' || c == '~'; }

std::string percentEncode(std::string_view text, bool keepsSlashes) {
  std::string encoded;
  for (const char c : text) {
    if (isUnreserved(c) || (keepsSlashes && c == '/')) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<uint8_t>(c));
    }
  }
  return encoded;
}

}  // namespace

std::string encodeUrlPath(std::string_view path) { return percentEncode(path, true); }

std::string encodeUrlQuery(const UrlQuery& query) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : query) pairs.push_back(name + "=" + percentEncode(value, false));
  return joinText(pairs, "&");
}

std::string decodeUrlValue(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 2);
    uint8_t byte = 0;
    if (text[at] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
      decoded += static_cast<char>(byte);
      at += 2;
    } else {
      decoded += text[at] == '+' ? ' ' : text[at];
    }
  }
  return decoded;
}

HostAndPort HostAndPort::of(std::string_view authority) {
  const size_t colon = authority.rfind(':');
  if (colon == std::string_view::npos || authority.ends_with(']')) return {std::string(authority), ""};
  return {std::string(authority.substr(0, colon)), std::string(authority.substr(colon + 1))};
}

bool HostAndPort::isValid() const {
  const bool isIpv6 = host.starts_with('[') && host.ends_with(']') &&
                      host.find_first_not_of("0123456789abcdefABCDEF:.", 1) == host.size() - 1;
  return (isIpv6 || (!host.empty() && std::ranges::all_of(host, isUnreserved))) && std::ranges::all_of(port, isDigit);
}

std::string_view authorityOf(std::string_view url) {
  const size_t separator = url.find("://");
  if (separator != std::string_view::npos) url.remove_prefix(separator + 3);
  return url.substr(0, url.find('/'));
}

}  // namespace osmia::engine
