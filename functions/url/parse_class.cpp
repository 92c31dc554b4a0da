#include <algorithm>
#include <bit>

#include "core/base/ascii.h"
#include "core/simd/kernels.h"
#include "functions/registry/plain_scalar.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kFolder = "/course/";
constexpr std::string_view kExtension = ".html";

/// Counts 8 bytes at a time, and so may count on into the padding after `end`.
size_t countDigits(const char* from, const char* end) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  for (size_t count = 0;; count += sizeof(uint64_t)) {
    const uint64_t values = loadUnaligned<uint64_t>(from + count) ^ kEachByte * '0';
    const uint64_t aboveNine = ((values + kEachByte * (0x7F - 9)) | values) & kEachByte * 0x80;
    if (aboveNine != 0 || from + count >= end) return count + std::countr_zero(aboveNine) / 8;
  }
}

/// `458655` or `458655/2` in a URL.
struct Page {
  const char* begin = nullptr;
  size_t size = 0;  ///< 0 if there is none.
  size_t idSize = 0;
};

/// Reads what follows the folder. Whether there is a chapter is unpredictable, so nothing branches on it.
Page readPage(const char* begin, const char* end) {
  const size_t idSize = countDigits(begin, end);
  const size_t chapterSize = countDigits(begin + idSize + 1, end);
  const size_t hasChapter = static_cast<size_t>(begin[idSize] == '/') & static_cast<size_t>(chapterSize > 0);
  const size_t size = idSize + hasChapter * (chapterSize + 1);
  const char* after = begin + size + kExtension.size();
  if (idSize == 0 || after > end || std::string_view(begin + size, after) != kExtension) return {};
  const auto next = static_cast<char>(*after & -static_cast<int>(after < end));
  return isLetter(next) || isDigit(next) ? Page() : Page{begin, size, idSize};
}

/// Where the folder next ends, or null.
const char* skipFolder(const char* from, const char* end, const simd::Kernels& kernels) {
  from += kernels.findSubstring(from, end - from, kFolder.data(), kFolder.size());
  return from < end ? from + kFolder.size() : nullptr;
}

/// Each step waits for the one before, so a pass for each lets the CPU overlap many rows.
PodArray<Page> findPages(const Vector& texts) {
  const simd::Kernels& kernels = simd::kernels();
  const Reader<StringRef> urls(texts);
  PodArray<Page> pages(texts.size());
  for (size_t row = 0; row < pages.size(); ++row) {
    const std::string_view url = urls[row].view();
    pages[row] = {.begin = skipFolder(url.data(), url.data() + url.size(), kernels)};
  }
  for (size_t row = 0; row < pages.size(); ++row) {
    const char* end = urls[row].data() + urls[row].size();
    for (const char* at = pages[row].begin; at != nullptr; at = skipFolder(at - 1, end, kernels)) {
      pages[row] = readPage(at, end);
      if (pages[row].size > 0) break;
    }
  }
  return pages;
}

VectorPtr parseClasses(const Arguments& arguments, const Type& type) {
  const PodArray<Page> pages = findPages(arguments[0]);
  auto result = Vector::flat(type, arguments.rowCount);
  auto* codes = result->mutableValues<StringRef>();
  Arena longCodes;
  for (size_t row = 0; row < arguments.rowCount; ++row) {
    const Page page = pages[row];
    if (page.size == 0) {
      codes[row] = {};
      result->setNull(row);
    } else if (page.size < StringRef::kInlineSize) {
      // The code is a copy inside its StringRef, where a zero follows the id unless a chapter does.
      codes[row] = StringRef::ofPadded(page.begin, page.size);
      const_cast<char*>(codes[row].data())[page.idSize] = static_cast<char>('_' * (page.size > page.idSize));
    } else {
      char* code = longCodes.allocate(page.size);
      std::replace_copy(page.begin, page.begin + page.size, code, '/', '_');
      codes[row] = StringRef({code, page.size});
    }
  }
  for (const Buffer& block : longCodes.blocks()) result->keepAlive(block.owner());
  return result;
}

}  // namespace

void registerParseClassFunctions(FunctionRegistry& registry) {
  addPlainScalar(registry,
                 {.name = "parse_class",
                  .aliases = {"parseClass"},
                  .classNames = {"com.cj.bigdata.hive.hiveWork.UDFParseClassCode"},
                  .parameters = "url",
                  .summary = "The id of a page `/course/ID.html`, or ID_CHAPTER for `/course/ID/CHAPTER.html`; NULL "
                             "for other URLs.",
                  .examples = {{"parse_class('http://example.com/course/458655/2.html?a=b')", "458655_2"}}},
                 {TypeKind::String}, TypeKind::String, parseClasses);
}

}  // namespace osmia::engine
