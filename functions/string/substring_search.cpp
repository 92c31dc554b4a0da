#include "functions/string/substring_search.h"

#include "core/simd/kernels.h"
#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

const char* endOf(const StringRef& text) { return text.data() + text.size(); }

/// Searches the rows from `begin` to `end`, whose bytes follow each other.
void searchStretch(const StringRef* texts, uint32_t begin, uint32_t end, std::string_view needle, Selection& rows) {
  const auto findSubstring = simd::kernels().findSubstring;
  const char* const last = endOf(texts[end - 1]);
  const char* from = texts[begin].data();
  for (uint32_t row = begin; from < last; from = endOf(texts[row])) {
    const char* hit = from + findSubstring(from, last - from, needle.data(), needle.size());
    if (hit == last) return;
    while (endOf(texts[row]) <= hit) ++row;
    // If this hit runs on into the next row, so would any later one.
    if (hit + needle.size() <= endOf(texts[row])) rows.push_back(row);
  }
}

}  // namespace

Selection selectContaining(const Vector& texts, std::string_view needle) {
  if (needle.empty()) return consecutiveRows(0, texts.size());
  Selection rows;
  rows.reserve(texts.size());
  const auto findSubstring = simd::kernels().findSubstring;
  const Reader<StringRef> reader(texts);
  const auto size = static_cast<uint32_t>(texts.size());
  for (uint32_t begin = 0, end = 1; begin < size; begin = end++) {
    const StringRef* values = texts.values<StringRef>();
    while (texts.isFlat() && end < size && values[end].data() == endOf(values[end - 1])) ++end;
    if (end > begin + 1) {
      searchStretch(values, begin, end, needle, rows);
    } else if (const StringRef& text = reader[begin];
               findSubstring(text.data(), text.size(), needle.data(), needle.size()) < text.size()) {
      rows.push_back(begin);
    }
  }
  return rows;
}

}  // namespace osmia::engine
