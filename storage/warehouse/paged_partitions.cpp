#include "storage/warehouse/paged_partitions.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/check.h"
#include "storage/table/partitions.h"

namespace osmia::engine {
namespace {

constexpr size_t kMostPartitionsPerPage = 256;

/// A piece's part of a file.
struct FileUse {
  const WarehouseFile& file;
  uint64_t part;
  uint64_t whole;
  bool isSegment = false;
};

void forEachUse(const Partition& partition, const std::function<void(const FileUse&)>& visit) {
  for (const Piece& piece : partition.pieces) {
    visit({piece.file->file(), piece.rowCount, piece.file->rowCount(), true});
    if (piece.deletions) visit({piece.deletions->file, piece.deletions->size, piece.deletions->fileSize});
    for (const LoadedFiles& load : piece.loads) visit({load.folder, 1, load.pieceCount});
  }
}

/// Counts the uses of files that some partitions have given up and taken on.
class UseBalance {
 public:
  void remove(const Partition& partition) {
    forEachUse(partition, [&](const FileUse& use) { entryOf(use).removed += use.part; });
  }
  void add(const Partition& partition) {
    forEachUse(partition, [&](const FileUse& use) { entryOf(use).added += use.part; });
  }

  void settle(PagedPartitions::PartlyUsed& partlyUsed, PagedPartitions::FileChanges& files) const {
    for (const auto& [name, entry] : entries_) {
      // A file that is not listed is used either whole or not at all, and a use that is removed tells which.
      const auto listed = partlyUsed.extract(name);
      const uint64_t before = listed ? listed.mapped() : entry.removed > 0 ? entry.whole : 0;
      OSMIA_CHECK(before >= entry.removed);
      const uint64_t after = before - entry.removed + entry.added;
      OSMIA_CHECK(after <= entry.whole);
      if (before == 0) files.adopted.push_back(name);
      if (after == 0) files.retired.push_back(entry.file);
      if (after == 0 || after == entry.whole) continue;
      partlyUsed[name] = after;
      files.leavesWaste |= entry.isSegment && after != before && 2 * after < entry.whole;
    }
  }

 private:
  struct Entry {
    WarehouseFile file;
    uint64_t whole;
    bool isSegment;
    uint64_t removed = 0;
    uint64_t added = 0;
  };

  Entry& entryOf(const FileUse& use) {
    return entries_.try_emplace(use.file.name, Entry{use.file, use.whole, use.isSegment}).first->second;
  }

  std::map<std::string, Entry> entries_;
};

void widenBounds(ColumnBounds& bounds, const Value& value) {
  if (value.isNull()) {
    bounds.mayHaveNulls = true;
    return;
  }
  bounds.mayHaveValues = true;
  if (!bounds.least || value.compare(*bounds.least) < 0) bounds.least = value;
  if (!bounds.greatest || value.compare(*bounds.greatest) > 0) bounds.greatest = value;
}

PagedPartitions::Page makePage(Partitions partitions, size_t columnCount) {
  PagedPartitions::Page page{.firstName = partitions.begin()->first, .totals = {.count = partitions.size()}};
  page.bounds.assign(columnCount, {.mayHaveNulls = false, .mayHaveValues = false});
  for (const auto& [name, partition] : partitions) {
    page.totals.liveRows += partition.liveRowCount();
    page.hasOwnLocations |= !partition.location.empty();
    for (const Piece& piece : partition.pieces) page.hasLoadedFiles |= !piece.loads.empty();
    for (size_t column = 0; column < columnCount; ++column) widenBounds(page.bounds[column], partition.values[column]);
  }
  page.contents = std::make_shared<Lazy<Partitions>>(std::move(partitions));
  return page;
}

/// Cuts the partitions into as few pages as they need, of even size.
void addPages(Partitions partitions, size_t columnCount, std::vector<PagedPartitions::Page>& pages) {
  for (size_t left = (partitions.size() + kMostPartitionsPerPage - 1) / kMostPartitionsPerPage; left > 0; --left) {
    Partitions page;
    for (size_t count = partitions.size() / left; count > 0; --count)
      page.insert(page.end(), partitions.extract(partitions.begin()));
    pages.push_back(makePage(std::move(page), columnCount));
  }
}

/// The partitions on the pages of `table` that `other` does not share.
std::map<std::string_view, const NamedPartition*> onOwnPages(const PagedPartitions& table,
                                                             const PagedPartitions& other) {
  std::set<std::string_view> sharedFiles;
  std::set<const void*> sharedObjects;
  for (const PagedPartitions::Page& page : other.pages()) {
    sharedObjects.insert(page.contents.get());
    if (page.contents->hasFile()) sharedFiles.insert(page.contents->file().name);
  }
  std::map<std::string_view, const NamedPartition*> partitions;
  for (const PagedPartitions::Page& page : table.pages()) {
    if (sharedObjects.contains(page.contents.get()) || sharedFiles.contains(page.contents->file().name)) continue;
    for (const NamedPartition& partition : *page.contents->get()) partitions.emplace(partition.first, &partition);
  }
  return partitions;
}

}  // namespace

const PagedPartitions& PagedPartitions::of(const Table& table) {
  const auto* paged = dynamic_cast<const PagedPartitions*>(table.partitions.source().get());
  OSMIA_CHECK(paged != nullptr);
  return *paged;
}

size_t PagedPartitions::pageOf(const std::string& name) const {
  const auto after = std::ranges::upper_bound(pages_, name, {}, &Page::firstName);
  return after == pages_.begin() ? 0 : after - pages_.begin() - 1;
}

std::optional<Partition> PagedPartitions::find(const std::string& name) const {
  if (pages_.empty()) return std::nullopt;
  const Partitions& page = *pages_[pageOf(name)].contents->get();
  const auto found = page.find(name);
  return found == page.end() ? std::nullopt : std::optional(found->second);
}

/// What all names start with if the first columns have one value each. Bounds alone do little for numbers, since names
/// are in the order of their text.
std::string PagedPartitions::namePrefixOf(const PartitionFilter& filter) const {
  Schema columns;
  std::vector<Value> values;
  for (const Field& column : columns_) {
    const std::optional<Value> value = filter.onlyValueOf(values.size());
    // Equal floats may have different names, as 0.0 and -0.0 do.
    if (!value || value->type() != column.type || column.type.isFloatingPoint()) break;
    columns.push_back(column);
    values.push_back(*value);
  }
  return partitionName(columns, values);
}

Partitions PagedPartitions::candidates(const PartitionFilter& filter) const {
  Partitions found;
  const std::string prefix = namePrefixOf(filter);
  const size_t first = pageOf(prefix);
  for (size_t index = first; index < pages_.size(); ++index) {
    const Page& page = pages_[index];
    if (index > first && !page.firstName.starts_with(prefix)) break;
    const auto overlaps = [&](const ScanFilter::Condition& each) {
      return each.range.overlaps(page.bounds[each.column]);
    };
    if (!std::ranges::all_of(filter.ranges, overlaps)) continue;
    // Conditions such as `to_date(d) = current_date()` have no range, so every page is asked.
    const bool isWorthAsking = prefix.empty() && !filter.tests.empty() && page.readValues && !page.contents->isLoaded();
    if (isWorthAsking && !filter.mayPassAny(page.readValues())) continue;
    const Partitions& contents = *page.contents->get();
    for (auto each = contents.lower_bound(prefix); each != contents.end() && each->first.starts_with(prefix); ++each)
      found.insert(found.end(), *each);
  }
  return found;
}

Partitions PagedPartitions::onPagesThat(bool Page::* qualify) const {
  Partitions found;
  for (const Page& page : pages_) {
    if (page.*qualify) found.insert(page.contents->get()->begin(), page.contents->get()->end());
  }
  return found;
}

Partitions PagedPartitions::withOwnLocations() const { return onPagesThat(&Page::hasOwnLocations); }

Partitions PagedPartitions::withLoadedFiles() const { return onPagesThat(&Page::hasLoadedFiles); }

PartitionTotals PagedPartitions::totals() const {
  PartitionTotals sum;
  for (const Page& page : pages_) {
    sum.count += page.totals.count;
    sum.liveRows += page.totals.liveRows;
  }
  return sum;
}

std::shared_ptr<const PagedPartitions> PagedPartitions::updated(
    const std::map<std::string, std::optional<Partition>>& partitions, FileChanges& files) const {
  UseBalance balance;
  std::vector<Page> pages;
  // Of the changed pages since the last that was added. Neighbours that have shrunk become one.
  Partitions contents;
  const auto finishPages = [&] { addPages(std::exchange(contents, {}), columns_.size(), pages); };
  auto next = partitions.begin();
  for (size_t index = 0; index < std::max<size_t>(pages_.size(), 1); ++index) {
    const auto end = index + 1 < pages_.size() ? partitions.lower_bound(pages_[index + 1].firstName) : partitions.end();
    if (next == end) {
      finishPages();
      if (!pages_.empty()) pages.push_back(pages_[index]);
      continue;
    }
    if (!pages_.empty()) {
      contents.insert(pages_[index].contents->get()->begin(), pages_[index].contents->get()->end());
      if (pages_[index].contents->hasFile()) files.retired.push_back(pages_[index].contents->file());
    }
    for (; next != end; ++next) {
      if (const auto old = contents.extract(next->first)) balance.remove(old.mapped());
      if (next->second) balance.add(contents.emplace(next->first, *next->second).first->second);
    }
    if (2 * contents.size() >= kMostPartitionsPerPage) finishPages();
  }
  finishPages();
  PartlyUsed partlyUsed = partlyUsed_;
  balance.settle(partlyUsed, files);
  return std::make_shared<PagedPartitions>(columns_, std::move(pages), std::move(partlyUsed));
}

Partitions PagedPartitions::changedSince(const PagedPartitions& earlier) const {
  auto before = onOwnPages(earlier, *this);
  Partitions changed;
  for (const auto& [name, partition] : onOwnPages(*this, earlier)) {
    const auto old = before.extract(name);
    if (!old || old.mapped()->second.version != partition->second.version) changed.insert(*partition);
  }
  for (const auto& [name, partition] : before) changed.insert(*partition);
  return changed;
}

std::vector<WarehouseFile> PagedPartitions::allFiles() const {
  std::vector<WarehouseFile> files;
  std::set<std::string_view> seen;
  for (const Page& page : pages_) {
    if (page.contents->hasFile()) files.push_back(page.contents->file());
    for (const auto& [name, partition] : *page.contents->get()) {
      forEachUse(partition, [&](const FileUse& use) {
        if (seen.insert(use.file.name).second) files.push_back(use.file);
      });
    }
  }
  return files;
}

bool PagedPartitions::isMostlyDropped(const SegmentFile& segment) const {
  const auto left = partlyUsed_.find(segment.name());
  return left != partlyUsed_.end() && 2 * left->second < segment.rowCount();
}

}  // namespace osmia::engine
