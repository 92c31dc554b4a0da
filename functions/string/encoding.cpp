#include "core/text/encoding.h"

#include <nettle/base64.h>

#include <array>

#include "core/base/ascii.h"
#include "core/text/utf8.h"
#include "functions/string/text_functions.h"

// Between characters and the numbers or bytes that stand for them.

namespace osmia::engine {
namespace {

int32_t firstCodePoint(std::string_view text) {
  size_t at = 0;
  return text.empty() ? 0 : static_cast<int32_t>(readCodePoint(text, at));
}

void characterOf(std::string& out, int64_t code) {
  if (code >= 0) appendCodePoint(out, code % 256);
}

template <bool kBreaksLines>
void toBase64(std::string& out, BinaryView value) {
  constexpr size_t kBytesPerLine = 57;  // 76 characters, as MIME has it.
  for (size_t at = 0; at < value.bytes.size(); at += kBytesPerLine) {
    const std::string_view line = value.bytes.substr(at, kBytesPerLine);
    char digits[BASE64_ENCODE_RAW_LENGTH(kBytesPerLine)];
    base64_encode_raw(digits, line.size(), reinterpret_cast<const uint8_t*>(line.data()));
    if (kBreaksLines && at > 0) out += "\r\n";
    out.append(digits, BASE64_ENCODE_RAW_LENGTH(line.size()));
  }
}

ExprPtr bindBase64(CallSite& site) {
  const auto write = site.context().isOn("spark.sql.chunkBase64String.enabled") ? writeRows<toBase64<true>>
                                                                                : writeRows<toBase64<false>>;
  return site.call(TypeKind::String,
                   kernelOf([write](const Arguments& arguments) { return write(arguments, TypeKind::String); }));
}

/// As Java's MIME decoder, which unlike nettle's passes over anything that is not a digit and needs no padding.
void fromBase64(std::string& out, std::string_view text) {
  static constexpr auto kDigitValues = [] {
    constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<int8_t, 256> values{};
    values.fill(-1);
    for (size_t i = 0; i < kDigits.size(); ++i) values[kDigits[i]] = static_cast<int8_t>(i);
    return values;
  }();
  uint32_t bits = 0;
  int bitCount = 0;
  for (const char c : text.substr(0, text.find('='))) {
    const int8_t value = kDigitValues[static_cast<uint8_t>(c)];
    if (value < 0) continue;
    bits = bits << 6 | value;
    bitCount += 6;
    if (bitCount >= 8) out += static_cast<char>(bits >> (bitCount -= 8));
  }
  if (bitCount == 6) throw SqlError("`unbase64` has a text that is not Base64: it ends in the middle of a byte");
}

/// Converts rows to or from the encoding that each names. Consecutive rows nearly always name the same.
class Recoder {
 public:
  enum class Direction : uint8_t { Encode, Decode };

  explicit Recoder(Direction direction) : direction_(direction) {}

  std::string_view operator()(std::string_view input, std::string_view charset) {
    std::string_view name = charset;
    out_.clear();
    // Where the name leaves the byte order open, Java writes big-endian, with a mark for UTF-16 alone.
    if (equalsIgnoreCase(name, "UTF-16")) name = chooseUtf16(input);
    if (equalsIgnoreCase(name, "UTF-32")) name = "UTF-32BE";
    if (!transcoder_ || name != name_) open(name);
    if (transcoder_->convertAll(input, out_).empty()) return out_;
    if (direction_ == Direction::Encode) throw SqlError("`encode` has a character that {} cannot hold", charset);
    throw SqlError("`decode` has bytes that are not valid in the encoding {}", charset);
  }

 private:
  std::string_view chooseUtf16(std::string_view& input) {
    constexpr std::string_view kBigEndianMark = "\xFE\xFF";
    if (direction_ == Direction::Encode) {
      if (!input.empty()) out_ = kBigEndianMark;
      return "UTF-16BE";
    }
    const bool isLittleEndian = input.starts_with("\xFF\xFE");
    if (isLittleEndian || input.starts_with(kBigEndianMark)) input.remove_prefix(2);
    return isLittleEndian ? "UTF-16LE" : "UTF-16BE";
  }

  void open(std::string_view name) {
    const std::string known = resolveEncodingName(name);
    if (direction_ == Direction::Encode) {
      transcoder_.emplace(kUtf8, known);
    } else {
      transcoder_.emplace(known, kUtf8);
    }
    name_ = name;
  }

  Direction direction_;
  std::string name_;
  std::optional<Transcoder> transcoder_;
  std::string out_;
};

VectorPtr recodeRows(const Arguments& arguments, const Type& result) {
  Recoder recoder(result.is(TypeKind::Binary) ? Recoder::Direction::Encode : Recoder::Direction::Decode);
  return mapRows(arguments, result, recoder);
}

/// Oracle's decode: a CASE in which NULL equals NULL.
ExprPtr bindDecodeAsCase(CallSite& site) {
  const bool hasDefault = site.size() % 2 == 0;
  std::vector<size_t> results;
  for (size_t i = 2; i < site.size(); i += 2) results.push_back(i);
  if (hasDefault) results.push_back(site.size() - 1);
  const Type type = site.unify(results);
  Exprs branches;
  for (size_t i = 2; i < site.size(); i += 2) {
    branches.insert(branches.end(), {site.invoke("<=>", {site[0], site[i - 1]}), site[i]});
  }
  branches.push_back(hasDefault ? site[site.size() - 1] : Expr::literal(Value::null(type)));
  return Expr::caseWhen(std::move(branches));
}

}  // namespace

void registerEncodingFunctions(FunctionRegistry& registry) {
  registry.addScalar<firstCodePoint>({.name = "ascii",
                                      .parameters = "text",
                                      .summary = "The code point of the first character; 0 for an empty string.",
                                      .examples = {{"ascii('Abc')", "65"}}});
  addWriter<characterOf>(registry, {.name = "chr",
                                    .aliases = {"char"},
                                    .parameters = "code",
                                    .summary = "The character whose code is the number modulo 256.",
                                    .examples = {{"chr(65)", "A"}}});
  registry.addScalar({.name = "base64",
                      .parameters = "bytes",
                      .summary = "The bytes as Base64, with a line break after every 76 characters.",
                      .examples = {{"base64('hi')", "aGk="}}},
                     {{TypeKind::Binary}}, bindBase64);
  addWriter<fromBase64>(registry,
                        {.name = "unbase64",
                         .parameters = "text",
                         .summary = "The bytes that a Base64 text stands for.",
                         .examples = {{"cast(unbase64('aGk=') AS STRING)", "hi"}}},
                        TypeKind::Binary);
  addPlainScalar(registry,
                 {.name = "encode",
                  .parameters = "text, encoding",
                  .summary = "The bytes of the text in an encoding such as UTF-8, UTF-16, ISO-8859-1 or GBK.",
                  .examples = {{"hex(encode('Hi', 'UTF-16LE'))", "48006900"}}},
                 {TypeKind::String, TypeKind::String}, TypeKind::Binary, recodeRows);
  addPlainScalar(registry,
                 {.name = "decode",
                  .id = FunctionId::Decode,
                  .parameters = "bytes, encoding | value, search, result, ...[, default]",
                  .summary = "The text that bytes stand for in an encoding. With more arguments, the result that "
                             "follows the first search value equal to the value, where NULL equals NULL.",
                  .examples = {{"decode(unhex('E9'), 'ISO-8859-1')", "é"}, {"decode(2, 1, 'a', 2, 'b', '?')", "b"}}},
                 {TypeKind::Binary, TypeKind::String}, TypeKind::String, recodeRows);
  registry.addScalar({.name = "decode"}, anyArguments(3, Signature::kAny), bindDecodeAsCase);
}

}  // namespace osmia::engine
