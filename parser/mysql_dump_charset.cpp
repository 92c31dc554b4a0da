#include "parser/mysql_dump_charset.h"

#include "core/base/ascii.h"

namespace osmia::engine {
namespace {

/// MySQL's names where they are not the usual ones, or mean another set than usual. `binary` leaves text as it is
/// stored.
constexpr std::pair<std::string_view, std::string_view> kMysqlCharsets[] = {
    {"utf8mb3", kUtf8},  {"utf8mb4", kUtf8},  {"binary", kUtf8},        {"latin1", "CP1252"},
    {"sjis", "CP932"},   {"ujis", "EUC-JP"},  {"eucjpms", "EUC-JP-MS"}, {"euckr", "CP949"},
    {"koi8r", "KOI8-R"}, {"koi8u", "KOI8-U"}, {"tis620", "TIS-620"},    {"macroman", "MACINTOSH"}};

struct LeadBytes {
  std::string_view encoding;
  int first;
  int last;
};

constexpr LeadBytes kLeadBytes[] = {{"GBK", 0x81, 0xFE},       {"CP936", 0x81, 0xFE},    {"GB18030", 0x81, 0xFE},
                                    {"BIG5", 0xA1, 0xF9},      {"CP932", 0x81, 0x9F},    {"CP932", 0xE0, 0xFC},
                                    {"SHIFT_JIS", 0x81, 0x9F}, {"SHIFT_JIS", 0xE0, 0xFC}};

void appendMysqlEscape(std::string& out, char escaped) {
  switch (escaped) {
    case '0': out += '\0'; break;
    case 'b': out += '\b'; break;
    case 'n': out += '\n'; break;
    case 'r': out += '\r'; break;
    case 't': out += '\t'; break;
    case 'Z': out += '\x1A'; break;
    case '%':
    case '_': out.append(1, '\\').append(1, escaped); break;
    default: out += escaped;
  }
}

}  // namespace

DumpCharset::DumpCharset(std::string_view name) {
  for (const auto& [mysqlName, usualName] : kMysqlCharsets) {
    if (equalsIgnoreCase(name, mysqlName)) name = usualName;
  }
  name_ = resolveEncodingName(name);
  if (name_ != kUtf8) transcoder_ = std::make_unique<Transcoder>(name_, kUtf8);
  for (const LeadBytes& range : kLeadBytes) {
    if (range.encoding != name_) continue;
    for (int byte = range.first; byte <= range.last; ++byte) leadBytes_.set(byte);
  }
}

size_t DumpCharset::skipQuoted(std::string_view text, size_t at) const {
  const char quote = text[at];
  for (++at; at < text.size(); ++at) {
    if ((text[at] == '\\' && quote != '`') || startsPair(text[at])) {
      ++at;
    } else if (text[at] == quote) {
      const bool isDoubled = ++at < text.size() && text[at] == quote;
      if (!isDoubled) return at;
    }
  }
  return std::string_view::npos;
}

std::string DumpCharset::unquote(std::string_view quoted) const {
  const char quote = quoted.front();
  std::string bytes;
  bytes.reserve(quoted.size());
  for (size_t at = 1; at + 1 < quoted.size(); ++at) {
    const char c = quoted[at];
    if (c == '\\' && quote != '`') {
      appendMysqlEscape(bytes, quoted[++at]);
      continue;
    }
    bytes += c;
    if (startsPair(c)) bytes += quoted[++at];
    if (c == quote) ++at;
  }
  return bytes;
}

std::optional<std::string> DumpCharset::toUtf8(std::string_view bytes) const {
  if (isUtf8()) return findInvalidUtf8(bytes) ? std::nullopt : std::optional(std::string(bytes));
  std::string text;
  if (!transcoder_->convertAll(bytes, text).empty()) return std::nullopt;
  return text;
}

}  // namespace osmia::engine
