#include "storage/formats/text/invalid_bytes.h"

#include "core/text/utf8.h"

namespace osmia::engine {
namespace {

size_t countReplacementCharacters(std::string_view text) {
  constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
  size_t count = 0;
  for (size_t at = text.find(kReplacement); at != std::string_view::npos; at = text.find(kReplacement, at + 1)) ++count;
  return count;
}

}  // namespace

char skipInvalidUnit(std::string_view& input, std::string_view encoding) {
  size_t unitSize = 1;
  if (encoding.starts_with("UTF-16")) unitSize = 2;
  if (encoding.starts_with("UTF-32")) unitSize = 4;
  input.remove_prefix(std::min(unitSize, input.size()));
  return '\xFF';
}

size_t replaceInvalidUtf8(Buffer& text) {
  std::string valid;
  appendValidUtf8(valid, text.view());
  const size_t count = countReplacementCharacters(valid) - countReplacementCharacters(text.view());
  text = Buffer::copyOf(valid);
  return count;
}

}  // namespace osmia::engine
