#include "core/text/encoding.h"

#include <iconv.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "core/base/ascii.h"
#include "core/base/error.h"

namespace osmia::engine {
namespace {

using namespace std::string_view_literals;

struct ByteOrderMark {
  std::string_view bytes;
  std::string_view encoding;
};

// The mark of UTF-32LE starts with that of UTF-16LE, so it comes first.
constexpr std::array<ByteOrderMark, 5> kByteOrderMarks{{{kUtf8ByteOrderMark, kUtf8},
                                                        {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                        {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                        {"\xFF\xFE", "UTF-16LE"},
                                                        {"\xFE\xFF", "UTF-16BE"}}};

void* openConverter(std::string_view from, std::string_view to) {
  iconv_t converter = iconv_open(std::string(to).c_str(), std::string(from).c_str());
  if (reinterpret_cast<intptr_t>(converter) != -1) return converter;
  throw SqlError(ErrorClass::InvalidOptions, "`{}` is not a known encoding", from == kUtf8 ? to : from)
      .withHint("Use a name such as UTF-8, GBK, GB18030, UTF-16LE, ISO-8859-1 or windows-1252.");
}

void useLineFeeds(std::string& text) {
  size_t size = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[size++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(size);
}

}  // namespace

std::optional<size_t> findInvalidUtf8(std::string_view text) {
  if (simdjson::validate_utf8(text.data(), text.size())) return std::nullopt;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  for (size_t position = 0; position < text.size();) {
    utf8proc_int32_t codePoint = 0;
    const auto size = utf8proc_iterate(bytes + position, static_cast<ptrdiff_t>(text.size() - position), &codePoint);
    if (size <= 0) return position;
    position += size;
  }
  return std::nullopt;
}

std::string resolveEncodingName(std::string_view declared) {
  std::string name = toUpperAscii(trimSpaces(declared));
  if (name.empty() || name == kUtf8 || name == "UTF8" || name == "UTF_8") return std::string(kUtf8);
  // After a slash, iconv would take orders to drop or replace what it cannot convert.
  if (name.find('/') != std::string::npos)
    throw SqlError(ErrorClass::InvalidOptions, "`{}` is not a known encoding", declared);
  if (name == "UTF16" || name == "UTF32") name.insert(3, "-");
  const Transcoder check(name, kUtf8);
  return name;
}

TextEncoding chooseEncoding(std::string_view firstBytes, std::string_view declared, std::string_view source) {
  for (const ByteOrderMark& mark : kByteOrderMarks) {
    if (firstBytes.starts_with(mark.bytes)) return {.name = std::string(mark.encoding), .markSize = mark.bytes.size()};
  }
  std::string name = resolveEncodingName(declared);
  if ((name == "UTF-16" || name == "UTF-32") && !firstBytes.empty()) {
    throw SqlError("`{}` has no byte order mark, which the encoding {} needs", source, name)
        .withHint(fmt::format("Declare the encoding as {0}LE or {0}BE.", name));
  }
  return {.name = std::move(name)};
}

Transcoder::Transcoder(std::string_view from, std::string_view to) : converter_(openConverter(from, to)) {}

Transcoder::~Transcoder() { iconv_close(converter_); }

Transcoder::Result Transcoder::convert(std::string_view& input, char* out, size_t capacity) {
  if (input.empty()) return {};
  char* next = const_cast<char*>(input.data());
  size_t left = input.size();
  size_t room = capacity;
  const bool hasStopped = iconv(converter_, &next, &left, &out, &room) == static_cast<size_t>(-1);
  input = {next, left};
  return {.written = capacity - room, .isInvalid = hasStopped && errno == EILSEQ};
}

std::string_view Transcoder::convertAll(std::string_view text, std::string& out) {
  std::array<char, 16384> piece;
  while (true) {
    const size_t left = text.size();
    out.append(piece.data(), convert(text, piece.data(), piece.size()).written);
    if (text.size() == left) return text;
  }
}

size_t countLineEnds(std::string_view text) {
  size_t count = std::ranges::count(text, '\n');
  for (size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
    count += at + 1 == text.size() || text[at + 1] != '\n' ? 1 : 0;
  }
  return count;
}

std::string decodeScript(std::string_view bytes, std::string_view declared, std::string_view source) {
  const TextEncoding encoding = chooseEncoding(bytes, declared, source);
  bytes.remove_prefix(encoding.markSize);
  std::string text;
  bool isValid = true;
  if (encoding.isUtf8()) {
    text = bytes.substr(0, findInvalidUtf8(bytes).value_or(bytes.size()));
    isValid = text.size() == bytes.size();
  } else {
    isValid = Transcoder(encoding.name, kUtf8).convertAll(bytes, text).empty();
  }
  if (!isValid) {
    throw SqlError(ErrorClass::FailedReadFile, "line {} of `{}` is not valid in the encoding {}",
                   countLineEnds(text) + 1, source, encoding.name)
        .withHint("Save the script as UTF-8.");
  }
  if (text.find('\r') != std::string::npos) useLineFeeds(text);
  return text;
}

}  // namespace osmia::engine
