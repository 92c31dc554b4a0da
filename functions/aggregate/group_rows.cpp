#include "functions/aggregate/group_rows.h"

#include <numeric>

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

/// Nothing if no row is NULL.
std::optional<Selection> rowsToKeep(const VectorPtr& values) {
  const Buffer nulls = mergeNulls({&values, 1}, values->size());
  if (!nulls || std::memchr(nulls.data(), 1, values->size()) == nullptr) return std::nullopt;
  return rowsNotNull(nulls, values->size());
}

}  // namespace

PresentRows::PresentRows(Rows groups, const VectorPtr& argument)
    : groups_(groups), values_(slice(argument, 0, groups.size())) {
  std::optional<Selection> rows = rowsToKeep(values_);
  if (!rows) return;
  values_ = take(values_, *rows);
  for (uint32_t& row : *rows) row = groups[row];
  keptGroups_ = std::move(*rows);
  groups_ = keptGroups_;
}

VectorPtr presentValues(const VectorPtr& argument, size_t begin, size_t end) {
  const VectorPtr values = slice(argument, begin, end - begin);
  const std::optional<Selection> rows = rowsToKeep(values);
  return flatten(rows ? take(values, *rows) : values);
}

void countRows(Rows groups, PodArray<int64_t>& counts) {
  addToTotals(groups, counts, [](size_t) { return 1; });
}

void EmptyGroups::fill(Rows groups) {
  uint8_t* isEmpty = isEmpty_.data();
  while (firstEmpty_ < isEmpty_.size() && isEmpty[firstEmpty_] == 0) ++firstEmpty_;
  if (firstEmpty_ == isEmpty_.size()) return;
  for (const uint32_t group : groups) isEmpty[group] = 0;
}

Buffer EmptyGroups::nulls(size_t firstGroup, size_t count) const {
  const std::string_view bytes(reinterpret_cast<const char*>(isEmpty_.data() + firstGroup), count);
  return bytes.find('\1') == std::string_view::npos ? Buffer() : Buffer::copyOf(bytes);
}

GroupedElements::GroupedElements(Rows arrayGroups, const Vector& arrays) {
  const Reader<ListEntry> lists(arrays);
  size_t total = 0;
  for (size_t row = 0; row < arrayGroups.size(); ++row) total += lists[row].length;
  groups.resize(total);
  Selection elements(total);
  size_t done = 0;
  for (size_t row = 0; row < arrayGroups.size(); ++row) {
    const ListEntry list = lists[row];
    std::fill_n(groups.data() + done, list.length, arrayGroups[row]);
    std::iota(elements.data() + done, elements.data() + done + list.length, list.offset);
    done += list.length;
  }
  values = take(arrays.child(0), elements);
}

}  // namespace osmia::engine
