#include "functions/url/uri.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "core/base/ascii.h"
#include "core/text/utf8.h"

namespace osmia::engine {
namespace {

constexpr size_t kNone = std::string_view::npos;

/// Letters, digits and some marks.
class Alphabet {
 public:
  constexpr explicit Alphabet(std::string_view marks) {
    for (char c = 0; c < 127; ++c) has_[c] = isLetter(c) || isDigit(c) || marks.find(c) != kNone;
  }

  bool has(char c) const { return has_[static_cast<uint8_t>(c)]; }
  bool spells(std::string_view text) const {
    return std::ranges::all_of(text, [&](char c) { return has(c); });
  }

  /// Also allows `%XX`, and visible characters beyond ASCII.
  bool spellsWithEscapes(std::string_view text) const {
    const auto isHexAt = [&](size_t at) {
      return at < text.size() && std::isxdigit(static_cast<uint8_t>(text[at])) != 0;
    };
    for (size_t at = 0; at < text.size();) {
      if (has(text[at]) || (text[at] == '%' && isHexAt(at + 1) && isHexAt(at + 2))) {
        ++at;
        continue;
      }
      if (isAscii(text[at])) return false;
      const CharacterClass kind = classifyCharacter(readCodePoint(text, at));
      if (kind == CharacterClass::Space || kind == CharacterClass::Control) return false;
    }
    return true;
  }

 private:
  std::array<bool, 256> has_{};
};

constexpr Alphabet kScheme("+-.");
constexpr Alphabet kLabel("-");
constexpr Alphabet kUserInfo("_-!.~'()*;:&=+$,");
constexpr Alphabet kRegistryName("_-!.~'()*;:&=+$,@");
constexpr Alphabet kPath("_-!.~'()*;:&=+$,@/");
constexpr Alphabet kAnything("_-!.~'()*;:&=+$,@/?[]");

/// Removes the first `mark` and all that follows from the text, and returns what followed.
Uri::Part cutFrom(std::string_view& text, char mark) {
  const size_t at = text.find(mark);
  if (at == kNone) return std::nullopt;
  const std::string_view after = text.substr(at + 1);
  text = text.substr(0, at);
  return after;
}

bool isNumberUpTo(std::string_view text, uint32_t greatest) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && number <= greatest;
}

bool isHostOrIpv4(std::string_view host) {
  size_t labels = 0;
  size_t bytes = 0;
  std::string_view label;
  for (Uri::Part rest = host; rest && (labels == 0 || !rest->empty()); ++labels) {
    label = *rest;
    rest = cutFrom(label, '.');
    if (label.empty() || label.front() == '-' || label.back() == '-' || !kLabel.spells(label)) return false;
    bytes += isNumberUpTo(label, UINT8_MAX) ? 1 : 0;
  }
  return labels == 1 || isLetter(label[0]) || (labels == 4 && bytes == 4 && !host.ends_with('.'));
}

bool isIpv6(std::string_view host) {
  if (!host.starts_with('[') || !host.ends_with(']')) return false;
  std::string_view address = host.substr(1, host.size() - 2);
  cutFrom(address, '%');
  in6_addr parsed{};
  return inet_pton(AF_INET6, std::string(address).c_str(), &parsed) == 1;
}

/// `[user@]host[:port]`.
bool readServer(std::string_view authority, Uri& uri) {
  std::string_view user = authority;
  const Uri::Part afterUser = cutFrom(user, '@');
  const std::string_view server = afterUser.value_or(authority);
  const size_t colon = server.find(':', server.starts_with('[') ? server.find(']') : 0);
  const std::string_view host = server.substr(0, colon);
  if (afterUser && !kUserInfo.spellsWithEscapes(user)) return false;
  if (colon != kNone && colon + 1 < server.size() && !isNumberUpTo(server.substr(colon + 1), INT32_MAX)) return false;
  if (!isHostOrIpv4(host) && !isIpv6(host)) return false;
  if (afterUser) uri.userInfo = user;
  uri.host = host;
  return true;
}

/// `[//authority]path[?query]`.
bool readHierarchy(std::string_view text, Uri& uri) {
  const char* end = text.data() + text.size();
  uri.query = cutFrom(text, '?');
  if (text.starts_with("//")) {
    const std::string_view authority = text.substr(2, text.find('/', 2) - 2);
    text.remove_prefix(2 + authority.size());
    if (authority.empty() && text.empty() && !uri.query && !uri.fragment) return false;
    if (!authority.empty()) uri.authority = authority;
    if (!readServer(authority, uri) && !kRegistryName.spellsWithEscapes(authority)) return false;
  }
  uri.path = text;
  uri.file = std::string_view(text.data(), end);
  return kPath.spellsWithEscapes(text) && kAnything.spellsWithEscapes(uri.query.value_or(""));
}

}  // namespace

std::optional<Uri> parseUri(std::string_view text) {
  Uri uri;
  uri.fragment = cutFrom(text, '#');
  if (!kAnything.spellsWithEscapes(uri.fragment.value_or(""))) return std::nullopt;
  if (const size_t colon = text.find_first_of(":/?"); colon != kNone && text[colon] == ':') {
    uri.scheme = text.substr(0, colon);
    if (!isLetter(text[0]) || !kScheme.spells(*uri.scheme)) return std::nullopt;
    text.remove_prefix(colon + 1);
  }
  const bool isOpaque = uri.scheme && !text.starts_with('/');
  if (isOpaque ? text.empty() || !kAnything.spellsWithEscapes(text) : !readHierarchy(text, uri)) return std::nullopt;
  return uri;
}

}  // namespace osmia::engine
