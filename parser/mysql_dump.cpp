#include "parser/mysql_dump.h"

#include <algorithm>

#include "core/text/encoding.h"
#include "core/text/utf8.h"
#include "parser/lexer.h"
#include "parser/script.h"

namespace osmia::engine {
namespace {

void appendBinaryLiteral(std::string& out, std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  out += "X'";
  for (const char c : bytes) {
    out += kDigits[static_cast<uint8_t>(c) >> 4];
    out += kDigits[c & 0xF];
  }
  out += '\'';
}

/// The bytes of the digits in `b'101'`.
std::string packBits(std::string_view digits) {
  std::string bytes((digits.size() + 7) / 8, '\0');
  for (size_t bit = 0; bit < digits.size(); ++bit) {
    char& byte = bytes[bytes.size() - 1 - bit / 8];
    if (digits[digits.size() - 1 - bit] == '1') byte = static_cast<char>(byte | 1 << bit % 8);
  }
  return bytes;
}

class DumpTranslator {
 public:
  explicit DumpTranslator(std::string_view dump) : dump_(dump) { out_.reserve(dump.size() + dump.size() / 16); }

  std::string run() {
    while (at_ < dump_.size()) {
      const char c = dump_[at_];
      if (c == '\'') {
        translateString();
      } else if (c == '`') {
        copyUpTo(skipQuoted(dump_, at_));
      } else if (c == '-' || c == '/' || c == 'D') {
        translateMarkup();
      } else {
        out_ += dump_[at_++];
      }
    }
    return std::move(out_);
  }

 private:
  void copyUpTo(size_t end) {
    out_ += dump_.substr(at_, end - at_);
    at_ = std::min(end, dump_.size());
  }

  void translateMarkup() {
    constexpr std::string_view kIfNotExists = "/*!32312 IF NOT EXISTS*/";
    const std::string_view rest = dump_.substr(at_);
    if (rest.starts_with(kIfNotExists)) {
      out_ += "IF NOT EXISTS";
      at_ += kIfNotExists.size();
    } else if (rest.starts_with("/*")) {
      copyUpTo(dump_.find("*/", at_));
    } else if (rest.starts_with("--")) {
      copyUpTo(dump_.find('\n', at_));
    } else if (rest.starts_with("DELIMITER ;;")) {
      skipStoredProgram();
    } else {
      out_ += dump_[at_++];
    }
  }

  /// A trigger, routine or event, which is no part of the data.
  void skipStoredProgram() {
    constexpr std::string_view kEnd = "\nDELIMITER ;";
    const size_t end = dump_.find(kEnd, at_);
    if (end == std::string_view::npos) return copyUpTo(end);
    out_.append(std::ranges::count(dump_.substr(at_, end + 1 - at_), '\n'), '\n');
    at_ = end + kEnd.size();
  }

  void translateString() {
    const size_t end = skipQuoted(dump_, at_);
    if (end == std::string_view::npos) return copyUpTo(end);
    const std::string_view literal = dump_.substr(at_, end - at_);
    at_ = end;
    if (out_.ends_with('b')) {
      out_.pop_back();
      return appendBinaryLiteral(out_, packBits(literal.substr(1, literal.size() - 2)));
    }
    constexpr std::string_view kIntroducer = "_binary ";
    if (out_.ends_with(kIntroducer)) out_.resize(out_.size() - kIntroducer.size());
    const size_t begin = out_.size();
    appendRespelt(literal);
    if (isAscii(literal) || !findInvalidUtf8(literal)) return;
    const std::string bytes = decodeString(std::string_view(out_).substr(begin));
    out_.resize(begin);
    appendBinaryLiteral(out_, bytes);
  }

  void appendRespelt(std::string_view literal) {
    for (size_t at = 0; at < literal.size(); ++at) {
      if (literal[at] == '{' && literal[at - 1] == '$') out_ += '\\';
      out_ += literal[at];
      if (literal[at] != '\\') continue;
      out_ += literal[++at];
      if (literal[at] == '0') out_ += "00";
    }
  }

  std::string_view dump_;
  size_t at_ = 0;
  std::string out_;
};

}  // namespace

bool isMysqlDump(std::string_view bytes) {
  constexpr std::string_view kOpenings[] = {"-- MySQL dump", "-- MariaDB dump", "/*M!", "/*!"};
  return std::ranges::any_of(kOpenings, [&](std::string_view opening) { return bytes.starts_with(opening); });
}

std::string translateMysqlDump(std::string_view bytes) { return DumpTranslator(bytes).run(); }

}  // namespace osmia::engine
