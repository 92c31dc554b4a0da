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

class SelectingKernel final : public Kernel {
 public:
  explicit SelectingKernel(TextSelector selector) : selector_(std::move(selector)) {}

  VectorPtr apply(const Arguments& arguments) override {
    const Buffer truths = Buffer::zeroed(arguments.rowCount);
    for (const uint32_t row : selector_(arguments[0])) truths.data()[row] = 1;
    return Vector::flat(TypeKind::Boolean, arguments.rowCount, truths);
  }

  bool select(const Arguments& arguments, Selection& rows) override {
    rows = selector_(arguments[0]);
    return true;
  }

 private:
  TextSelector selector_;
};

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

ExprPtr callSelecting(const CallSite& site, TextSelector selector) {
  return site.call(TypeKind::Boolean,
                   [selector = std::move(selector)] { return std::make_unique<SelectingKernel>(selector); });
}

}  // namespace osmia::engine
