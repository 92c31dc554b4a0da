#include "storage/formats/text/header_matcher.h"

#include <algorithm>

#include "core/base/ascii.h"

namespace osmia::engine {
namespace {

constexpr const char* kHeaderHint =
    "Give the columns the header's names. To read by position, replace the option header with skipRows '1'.";

std::vector<std::string> readHeaderOf(const TextChunk& chunk, const ProblemLog& problems) {
  if (chunk.header.size() == 0) return {};
  const TextChunk header{.text = chunk.header, .file = chunk.file};
  const DelimitedRows rows(header, *chunk.dialect, 0, problems);
  return rows.size() == 0 ? std::vector<std::string>() : nameColumns(rows.readNames(0));
}

/// Where some names are in a header.
struct NamePositions {
  NamePositions(const std::vector<std::string>& names, const std::vector<std::string>& header) {
    std::map<std::string, size_t> cellOfName;
    for (size_t cell = 0; cell < header.size(); ++cell) cellOfName.emplace(toLowerAscii(header[cell]), cell);
    for (size_t i = 0; i < names.size(); ++i) {
      const auto found = cellOfName.find(toLowerAscii(names[i]));
      cells.push_back(found == cellOfName.end() ? DelimitedRows::kNoCell : found->second);
      if (found == cellOfName.end()) continue;
      ++foundCount;
      if (found->second != i && !firstMoved) firstMoved = i;
    }
  }

  /// For each name.
  std::vector<size_t> cells;
  size_t foundCount = 0;
  /// The first name that the header has at another position.
  std::optional<size_t> firstMoved;
};

}  // namespace

std::vector<std::string> nameColumns(const std::vector<std::string>& header) {
  std::map<std::string, size_t> uses;
  for (const std::string& cell : header) ++uses[toLowerAscii(cell)];
  std::vector<std::string> names = header;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) {
      names[i] = fmt::format("_c{}", i);
    } else if (uses[toLowerAscii(names[i])] > 1) {
      names[i] += std::to_string(i);
    }
  }
  return names;
}

void HeaderNames::note(const std::string& name, const std::string& column, const std::string& path) {
  const std::lock_guard lock(mutex_);
  const Use& first = uses_.try_emplace(toLowerAscii(name), Use{column, path}).first->second;
  if (first.column == column) return;
  throw SqlError("the headers of `{}` and `{}` differ in order, so `{}` would be read into both `{}` and `{}`",
                 first.path, path, name, first.column, column)
      .withHint(kHeaderHint);
}

void HeaderMatcher::arrange(DelimitedRows& rows, const TextChunk& chunk, const ProblemLog& problems) {
  const std::vector<std::string> header = readHeaderOf(chunk, problems);
  if (header.empty()) return;
  NamePositions positions(columnNames_, header);
  const bool hasEveryName = positions.foundCount == columnNames_.size();
  if (!hasEveryName) positions = NamePositions(namesInFirstFile(problems), header);
  if (!positions.firstMoved || positions.foundCount == std::min(columnNames_.size(), header.size())) {
    for (size_t column = 0; column < columnNames_.size() && chunk.startsFile && !hasEveryName; ++column) {
      const size_t cell = positions.firstMoved ? positions.cells[column] : column;
      if (cell < header.size()) seen_->note(header[cell], columnNames_[column], firstFiles_->pathOf(chunk.file));
    }
    if (positions.firstMoved) rows.arrangeColumns(std::move(positions.cells), header.size());
    return;
  }
  const size_t column = *positions.firstMoved;
  const size_t cell = positions.cells[column];
  throw SqlError(
      "the header of `{}` has `{}` as column {}, not {}, and other names that the table lacks, so its "
      "columns can be matched neither by name nor by position",
      firstFiles_->pathOf(chunk.file), header[cell], cell + 1, column + 1)
      .withHint(kHeaderHint);
}

const std::vector<std::string>& HeaderMatcher::namesInFirstFile(const ProblemLog& problems) {
  const std::lock_guard lock(mutex_);
  if (namesInFirstFile_) return *namesInFirstFile_;
  std::vector<std::string> header;
  while (header.empty()) {
    const std::unique_ptr<TextPart> part = firstFiles_->nextPart();
    if (!part) break;
    for (std::optional<TextChunk> chunk; header.empty() && (chunk = part->next());)
      header = readHeaderOf(*chunk, problems);
  }
  std::vector<std::string> names = columnNames_;
  const bool isReadByPosition = !NamePositions(columnNames_, header).firstMoved;
  if (isReadByPosition) std::copy_n(header.begin(), std::min(header.size(), names.size()), names.begin());
  return namesInFirstFile_.emplace(std::move(names));
}

}  // namespace osmia::engine
