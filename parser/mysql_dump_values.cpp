#include "parser/mysql_dump_values.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/text/binary_literal.h"
#include "core/text/utf8.h"
#include "parser/script.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kEncodingHint =
    "Name the encoding with --conf osmia.script.encoding=NAME, or dump with --default-character-set=utf8mb4.";

/// Whether the text is as a DATETIME or TIMESTAMP is dumped, and is not the zero date.
bool isDumpedTime(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00 00:00:00.000000";
  if (text.size() < kShape.find('.') || text.size() > kShape.size() || text.starts_with("0000")) return false;
  return std::ranges::equal(text, kShape.substr(0, text.size()), {}, [](char c) { return isDigit(c) ? '0' : c; });
}

}  // namespace

DumpValues::DumpValues(std::string_view script, const DumpSettings& settings, bool isSessionInUtc)
    : settings_(settings),
      isSessionInUtc_(isSessionInUtc),
      isAllUtf8_(!findInvalidUtf8(script)),
      charset_(settings.encoding) {}

void DumpValues::noteSetting(std::string_view statement) {
  constexpr std::string_view kSetNames = "set names ";
  constexpr std::string_view kSetZone = "set time_zone";
  constexpr size_t kLongestSetting = 80;
  const std::string text = toLowerAscii(statement.substr(0, kLongestSetting));
  const std::string_view lower = text;
  if (lower.starts_with("/*!50503 set names ")) marksBytes_ = true;
  // Most stand in a comment that only MySQL reads, after the version that they need.
  const std::string_view setting = lower.substr(std::min(lower.find_first_not_of("/*!0123456789 "), lower.size()));
  if (setting.starts_with(kSetNames)) {
    const std::string_view name =
        setting.substr(std::min(setting.find_first_not_of(" '", kSetNames.size()), setting.size()));
    noteCharset(name.substr(0, name.find_first_of(" '*;")));
  } else if (setting.starts_with(kSetZone)) {
    // The dump's last lines set it back, from a variable.
    const size_t quote = setting.find_first_of("'\"");
    const std::string_view rest = quote == std::string_view::npos ? "" : setting.substr(quote + 1);
    zone_ = rest.starts_with('+') || rest.starts_with('-') ? rest.substr(0, rest.find_first_of("'\"")) : "";
  }
}

void DumpValues::noteCharset(std::string_view name) {
  hasHeader_ = true;
  if (settings_.encoding.empty()) {
    charset_ = DumpCharset(name);
  } else if (name.starts_with("utf8") && isAllUtf8_) {
    charset_ = DumpCharset();  // The setting is for the user's other scripts.
  }
}

std::string DumpValues::decode(std::string_view bytes) const {
  if (isAscii(bytes)) return std::string(bytes);
  // It may have been converted since, or its text may have been stored under the wrong name all along.
  if (!charset_.isUtf8() && settings_.encoding.empty() && isAllUtf8_) {
    throw SqlError("the dump says that it is in the encoding {}, but could be in UTF-8", charset_.name())
        .withHint(std::string(kEncodingHint));
  }
  std::optional<std::string> text = charset_.toUtf8(bytes);
  if (!text)
    throw SqlError("text is not valid in the encoding {}", charset_.name()).withHint(std::string(kEncodingHint));
  return std::move(*text);
}

bool DumpValues::isText(std::string_view bytes, DumpedColumn column) const {
  if (column != DumpedColumn::Unknown) return column != DumpedColumn::Bytes;
  // Text in UTF-8 has the same bytes whichever it is taken for.
  if (isAscii(bytes) || (charset_.isUtf8() && !findInvalidUtf8(bytes)) || marksBytes_) return true;
  if (!settings_.encoding.empty()) return !charset_.isUtf8();
  if (charset_.isUtf8() && hasHeader_) return false;
  throw SqlError("a value is not in UTF-8, and the dump does not say whether its column holds text or bytes")
      .withHint("Dump with --hex-blob, and name the encoding of the text with --conf osmia.script.encoding=NAME.");
}

std::string DumpValues::zoneOfInstants() const {
  if (!zone_.empty()) return zone_;
  if (equalsIgnoreCase(settings_.timeZone, "LOCAL")) return "";
  if (!settings_.timeZone.empty()) return " " + settings_.timeZone;
  // A header that names no zone was made with --skip-tz-utc, and has clock readings.
  if (hasHeader_ || isSessionInUtc_) return "";
  throw SqlError("the dump does not say in which time zone its TIMESTAMPs are")
      .withHint(
          "Add --conf osmia.dump.timeZone=UTC, which is mysqldump's default, or =LOCAL if it was made with "
          "--skip-tz-utc.");
}

/// A TIMESTAMP in UTC would have to be converted, and a DATETIME must not be.
void DumpValues::refuseTimeOfUnknownKind(std::string_view text) const {
  const bool areBothAlike = zone_.empty() ? hasHeader_ || isSessionInUtc_ : zone_ == "+00:00" && isSessionInUtc_;
  if (areBothAlike || equalsIgnoreCase(settings_.timeZone, "LOCAL") || !isDumpedTime(text)) return;
  throw SqlError("the dump does not say whether '{}' is a DATETIME, or a TIMESTAMP in UTC", text)
      .withHint(
          "Dump without --no-create-info. If there is no TIMESTAMP column, or the dump was made with "
          "--skip-tz-utc, add --conf osmia.dump.timeZone=LOCAL.");
}

void DumpValues::appendString(std::string& out, std::string_view literal, DumpedColumn column) const {
  const std::string bytes = charset_.unquote(literal);
  if (!isText(bytes, column)) return appendBinaryLiteral(out, bytes);
  if (column == DumpedColumn::Unknown) refuseTimeOfUnknownKind(bytes);
  const bool isInstant = column == DumpedColumn::Instant && isDumpedTime(bytes);
  out += quoteString(isInstant ? bytes + zoneOfInstants() : decode(bytes));
}

void DumpValues::appendBits(std::string& out, std::string_view digits) {
  std::string bytes((digits.size() + 7) / 8, '\0');
  for (size_t bit = 0; bit < digits.size(); ++bit) {
    char& byte = bytes[bytes.size() - 1 - bit / 8];
    if (digits[digits.size() - 1 - bit] == '1') byte = static_cast<char>(byte | 1 << bit % 8);
  }
  appendBinaryLiteral(out, bytes);
}

/// A column of VALUES gets one type, and a DECIMAL has 38 digits, of which a BIGINT in another row takes 20. A number
/// with more decimals than are left, as a small DOUBLE has, goes as a string, which the table's column reads exactly.
void DumpValues::appendNumber(std::string& out, std::string_view number) {
  constexpr size_t kMostDecimals = 38 - 20;
  const size_t point = number.find('.');
  const std::string_view decimals = point == std::string_view::npos ? "" : number.substr(point + 1);
  const bool mayBeRounded = decimals.size() > kMostDecimals && std::ranges::all_of(decimals, isDigit);
  out += mayBeRounded ? quoteString(number) : std::string(number);
}

}  // namespace osmia::engine
