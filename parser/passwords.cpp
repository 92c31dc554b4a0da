#include "parser/passwords.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "parser/script.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

bool isKeyByte(char c) { return isLetter(c) || isDigit(c) || c == '_' || c == '.' || c == '-'; }

bool isSchemeOfBuckets(std::string_view before) {
  return before.ends_with("s3") || before.ends_with("s3a") || before.ends_with("s3n") || before.ends_with("oss");
}

class PasswordHider {
 public:
  explicit PasswordHider(std::string_view text) : text_(text), lower_(toLowerAscii(text)), hidden_(text) {}

  std::string run() {
    findOptionLists();
    for (const std::string_view word : kSecretWords) {
      for (size_t at = find(word, 0); at < text_.size(); at = find(word, at)) {
        size_t keyBegin = at;
        while (keyBegin > 0 && isKeyByte(text_[keyBegin - 1])) --keyBegin;
        while (at < text_.size() && isKeyByte(text_[at])) ++at;
        if (isSecretKey(text_.substr(keyBegin, at - keyBegin))) hideValue(keyBegin, at);
      }
    }
    hideInUrls();
    hideIdentifiedBy();
    return std::move(hidden_);
  }

 private:
  size_t find(std::string_view word, size_t from) const { return std::min(lower_.find(word, from), text_.size()); }
  size_t firstOf(std::string_view bytes, size_t from) const {
    return std::min(text_.find_first_of(bytes, from), text_.size());
  }
  size_t skipSpaces(size_t from) const { return std::min(text_.find_first_not_of(kSpaces, from), text_.size()); }
  bool isAt(size_t at, std::string_view bytes) const {
    return at < text_.size() && bytes.find(text_[at]) != std::string_view::npos;
  }
  bool isCurlyQuote(size_t at) const { return text_.substr(at).starts_with("‘") || text_.substr(at).starts_with("“"); }

  void hide(size_t begin, size_t end) {
    for (size_t at = begin; at < std::min(end, text_.size()); ++at) hidden_[at] = text_[at] == '\n' ? '\n' : '*';
  }

  /// In `OPTIONS (...)`, whatever follows a key is its value, even if the quotes were forgotten.
  void findOptionLists() {
    constexpr std::string_view kKeyword = "options";
    for (size_t at = find(kKeyword, 0); at < text_.size(); at = find(kKeyword, at)) {
      const size_t open = at = skipSpaces(at + kKeyword.size());
      if (!isAt(open, "(")) continue;
      while (isAt(at = firstOf("'\")", at), "'\"")) at = skipQuoted(text_, at);
      optionLists_.emplace_back(open, at);
    }
  }

  bool isInOptionList(size_t at) const {
    const auto list = std::ranges::upper_bound(optionLists_, at, {}, &std::pair<size_t, size_t>::second);
    return list != optionLists_.end() && list->first < at;
  }

  void hideValue(size_t keyBegin, size_t keyEnd) {
    const bool isKeyQuoted = keyBegin > 0 && isAt(keyBegin - 1, "'\"`") && isAt(keyEnd, "'\"`");
    const size_t sign = skipSpaces(keyEnd + (isKeyQuoted ? 1 : 0));
    const size_t value = isAt(sign, "=:") ? skipSpaces(sign + 1) : sign;
    const std::string_view key = text_.substr(keyBegin, keyEnd - keyBegin);
    const bool isFlag = key.starts_with("--") && !key.ends_with("-file") && isAt(keyEnd, " \t");
    const bool isInUrl = keyBegin > 0 && isAt(keyBegin - 1, "?&");
    const bool startsOption = keyBegin > 0 && isAt(text_.find_last_not_of(" \t\r\n'\"`", keyBegin - 1), "(,");
    if (isAt(value, "'\"")) {
      hide(value + 1, skipQuoted(text_, value) - 1);
    } else if (isCurlyQuote(value)) {
      hide(value, firstOf("\r\n", value));
    } else if (startsOption && isInOptionList(keyBegin)) {
      hide(value, firstOf(",)\r\n", value));
    } else if (isAt(sign, "=")) {
      hide(value, firstOf(isInUrl ? "&'\"\r\n" : ";'\"\r\n", value));
    } else if (isFlag) {
      hide(value, firstOf(kSpaces, value));
    }
  }

  void hideInUrls() {
    for (size_t at = find("://", 0); at < text_.size(); at = find("://", at)) {
      const std::string_view scheme = std::string_view(lower_).substr(0, at);
      at += 3;
      size_t end = firstOf("/'\" \r\n", at);
      // No `@` belongs in a database's name, so one there ends a password that has a slash.
      if (scheme.ends_with("mysql") || scheme.ends_with("mariadb")) end = std::max(end, firstOf("?'\"\r\n", at));
      // Nor does a `:` in a bucket's name, so one there begins a secret key, which often has slashes.
      if (isSchemeOfBuckets(scheme) && text_.substr(at, end - at).find(':') != std::string_view::npos)
        end = firstOf("'\" \r\n", at);
      const std::string_view authority = text_.substr(at, end - at);
      const size_t colon = authority.find(':');
      const size_t atSign = authority.rfind('@');
      if (colon != std::string_view::npos && atSign != std::string_view::npos) hide(at + colon + 1, at + atSign);
    }
  }

  /// MySQL's way, as in CREATE USER.
  void hideIdentifiedBy() {
    constexpr std::string_view kWords = "identified by";
    for (size_t at = find(kWords, 0); at < text_.size(); at = find(kWords, at)) {
      at = skipSpaces(at + kWords.size());
      if (isAt(at, "'\"")) hide(at + 1, skipQuoted(text_, at) - 1);
    }
  }

  std::string_view text_;
  std::string lower_;
  std::string hidden_;
  std::vector<std::pair<size_t, size_t>> optionLists_;
};

}  // namespace

std::string hidePasswords(std::string_view text) { return PasswordHider(text).run(); }

}  // namespace osmia::engine
