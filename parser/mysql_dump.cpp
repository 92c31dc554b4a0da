#include "parser/mysql_dump.h"

#include <algorithm>

#include "core/base/ascii.h"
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

/// What a type that Spark lacks becomes; any other stays as it is.
std::string_view respellType(std::string_view type) {
  constexpr std::string_view kShapes[] = {"geometry",      "point",           "linestring",   "polygon",
                                          "multipoint",    "multilinestring", "multipolygon", "geometrycollection",
                                          "geomcollection"};
  if (std::ranges::count(kShapes, type) > 0) return "binary";
  return type == "time" || type == "uuid" || type == "inet4" || type == "inet6" ? "string" : type;
}

/// Nothing in such a dump tells its text from the bytes of a BLOB.
void refuseUndeclaredEncoding(std::string_view dump, std::string_view source) {
  constexpr std::string_view kSetNames = "/*!40101 SET NAMES ";
  const size_t at = dump.substr(0, dump.find("\nINSERT ")).find(kSetNames);
  if (at == std::string_view::npos) return;
  const std::string_view rest = dump.substr(at + kSetNames.size());
  const std::string_view names = rest.substr(0, rest.find(' '));
  if (names.starts_with("utf8") || names == "binary" || !findInvalidUtf8(dump)) return;
  throw SqlError("the dump `{}` is in the encoding {}", source, names)
      .withHint("Name it with --conf osmia.script.encoding=NAME, or dump with --default-character-set=utf8mb4.");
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
        translateName();
      } else if (c == '-' || c == '/') {
        translateComment();
      } else if (c == '\n') {
        out_ += dump_[at_++];
        translateLineStart();
      } else {
        cell_ = c == '(' ? 0 : cell_ + (c == ',' ? 1 : 0);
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

  /// Passes over the text if it comes next.
  bool skip(std::string_view text) {
    const bool comesNext = dump_.substr(at_).starts_with(text);
    if (comesNext) at_ += text.size();
    return comesNext;
  }

  /// Only the line ends stay.
  void dropUpTo(size_t end) {
    out_.append(std::ranges::count(dump_.substr(at_, end - at_), '\n'), '\n');
    at_ = end;
  }

  void translateComment() {
    const std::string_view rest = dump_.substr(at_);
    if (rest.starts_with("/*!40103 SET TIME_ZONE='+00:00'")) isInUtc_ = true;
    if (skip("/*!32312 IF NOT EXISTS*/")) {
      out_ += "IF NOT EXISTS";
    } else if (rest.starts_with("/*")) {
      copyUpTo(dump_.find("*/", at_));
    } else if (rest.starts_with("--")) {
      copyUpTo(dump_.find('\n', at_));
    } else {
      out_ += dump_[at_++];
    }
  }

  void translateLineStart() {
    const std::string_view rest = dump_.substr(at_);
    if (rest.starts_with("DELIMITER ;;")) {
      skipStoredProgram();
    } else if (rest.starts_with("CREATE TABLE ")) {
      isInstant_.clear();
      isDefining_ = true;
    } else if (isDefining_ && rest.starts_with(" PARTITION BY ")) {
      dropUpTo(findStatement(dump_, at_)->end);
    } else if (rest.starts_with("INSERT ") || rest.starts_with("REPLACE ")) {
      isDefining_ = false;
      // These add every row to a table that the dump has just made.
      if (!isInstant_.empty() && (skip("INSERT IGNORE ") || skip("INSERT  IGNORE ") || skip("REPLACE ")))
        out_ += "INSERT ";
    }
  }

  void translateName() {
    const bool definesColumn = isDefining_ && out_.ends_with("\n  ");
    copyUpTo(skipQuoted(dump_, at_));
    if (!definesColumn || !skip(" ")) return;
    const size_t begin = at_;
    while (at_ < dump_.size() && (isLetter(dump_[at_]) || isDigit(dump_[at_]))) ++at_;
    const std::string_view type = dump_.substr(begin, at_ - begin);
    isInstant_.push_back(type == "timestamp");
    out_.append(" ").append(respellType(type));
  }

  /// A trigger, routine or event, which is no part of the data.
  void skipStoredProgram() {
    constexpr std::string_view kEnd = "\nDELIMITER ;";
    const size_t end = dump_.find(kEnd, at_);
    if (end == std::string_view::npos) return copyUpTo(end);
    dropUpTo(end + kEnd.size());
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
    if (isInUtc_ && !isDefining_ && cell_ < isInstant_.size() && isInstant_[cell_]) out_.insert(out_.size() - 1, "Z");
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

  bool isInUtc_ = false;
  /// From a CREATE TABLE to its first rows.
  bool isDefining_ = false;
  /// Which columns of the latest table are TIMESTAMPs.
  std::vector<bool> isInstant_;
  /// The position within a row.
  size_t cell_ = 0;
};

}  // namespace

bool isMysqlDump(std::string_view bytes) {
  constexpr std::string_view kOpenings[] = {"-- MySQL dump", "-- MariaDB dump", "/*M!", "/*!"};
  bytes.remove_prefix(chooseEncoding(bytes, "", "").markSize);
  return std::ranges::any_of(kOpenings, [&](std::string_view opening) { return bytes.starts_with(opening); });
}

std::string translateMysqlDump(std::string_view bytes, std::string_view source) {
  refuseUndeclaredEncoding(bytes, source);
  return DumpTranslator(bytes).run();
}

}  // namespace osmia::engine
