// A stable radix sort, most significant bits first, on one word at a time. Rows whose words tie go on to their next
// word: the next seven bytes of a string, or the next level.

#include <algorithm>
#include <bit>
#include <utility>

#include "executor/sort/row_order.h"

namespace osmia::engine {
namespace {

constexpr size_t kBytesPerWord = 7;
constexpr size_t kRowsWorthThreads = 1 << 16;

struct [[gnu::packed]] Entry {
  uint64_t word;
  uint32_t row;
};

/// Which word of the rows is being sorted by.
struct Depth {
  size_t level = 0;
  size_t offset = 0;
};

/// Seven bytes of the text, then how many are left, counting up to 8.
uint64_t wordOfText(const StringRef& text, size_t offset) {
  const size_t left = std::min(text.size() - offset, kBytesPerWord + 1);
  const uint64_t bytes = __builtin_bswap64(loadUnaligned<uint64_t>(text.data() + offset));
  return (bytes & ~(~uint64_t{0} >> (8 * std::min(left, kBytesPerWord)))) | left;
}

class RadixSorter {
 public:
  RadixSorter(const RowOrder& order, const StatementContext* context)
      : order_(order), context_(context), entries_(order.rowCount()), spare_(order.rowCount()) {}

  Selection sort() {
    const bool inParallel = context_ != nullptr;
    Selection rows(entries_.size());
    forEach(slice(0, rows.size(), inParallel), [&](size_t, size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) entries_[i].row = static_cast<uint32_t>(i);
    });
    sortAtDepth(0, rows.size(), {}, inParallel);
    forEach(slice(0, rows.size(), inParallel), [&](size_t, size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) rows[i] = entries_[i].row;
    });
    return rows;
  }

 private:
  /// Some entries, in as many parts as are worth a thread each.
  struct Slices {
    size_t begin;
    size_t end;
    size_t count;

    size_t startOf(size_t slice) const { return begin + (end - begin) * slice / count; }
  };

  Slices slice(size_t begin, size_t end, bool inParallel) const {
    const size_t most = inParallel ? 4 * context_->threadCount() : 1;
    return {begin, end, std::clamp<size_t>((end - begin) / kRowsWorthThreads, 1, most)};
  }

  template <typename Work>
  void forEach(const Slices& slices, const Work& work) const {
    if (slices.count == 1) return work(0, slices.begin, slices.end);
    context_->parallelFor(slices.count, [&](size_t at) { work(at, slices.startOf(at), slices.startOf(at + 1)); });
  }

  void sortAtDepth(size_t begin, size_t end, Depth depth, bool inParallel) {
    while (end - begin > 1 && depth.level < order_.levels().size()) {
      const RowOrder::Level& level = order_.levels()[depth.level];
      if (level.values && level.values->type().isNested()) return sortByComparing(begin, end);
      forEach(slice(begin, end, inParallel),
              [&](size_t, size_t from, size_t to) { loadWords(from, to, level, depth.offset); });
      // A word that all rows share is passed in this loop, so that a long common prefix does not deepen the stack.
      const uint64_t first = entries_[begin].word;
      if (std::any_of(&entries_[begin], &entries_[end], [first](const Entry& entry) { return entry.word != first; }))
        return sortByWords(begin, end, depth, inParallel);
      depth = nextDepth(depth, first);
    }
  }

  void loadWords(size_t begin, size_t end, const RowOrder::Level& level, size_t offset) const {
    constexpr size_t kLookAhead = 8;
    Entry* entries = entries_.data();
    if (!level.values) {
      const uint64_t* words = level.words.data();
      for (size_t i = begin; i < end; ++i) entries[i].word = words[entries[i].row];
      return;
    }
    const StringRef* texts = level.values->values<StringRef>();
    const uint8_t* nulls = level.values->nulls();
    const uint64_t flip = level.ascending ? 0 : ~uint64_t{0};
    for (size_t i = begin; i < end; ++i) {
      if (i + 2 * kLookAhead < end) {
        __builtin_prefetch(&texts[entries[i + 2 * kLookAhead].row]);
        __builtin_prefetch(texts[entries[i + kLookAhead].row].data() + offset);
      }
      const uint32_t row = entries[i].row;
      entries[i].word = (nulls != nullptr && nulls[row] != 0 ? 0 : wordOfText(texts[row], offset)) ^ flip;
    }
  }

  Depth nextDepth(Depth depth, uint64_t word) const {
    const RowOrder::Level& level = order_.levels()[depth.level];
    const bool textGoesOn = level.values && static_cast<uint8_t>(level.ascending ? word : ~word) > kBytesPerWord;
    return textGoesOn ? Depth{depth.level, depth.offset + kBytesPerWord} : Depth{depth.level + 1};
  }

  void sortByComparing(size_t begin, size_t end) const {
    std::stable_sort(&entries_[begin], &entries_[end],
                     [&](const Entry& left, const Entry& right) { return order_.compare(left.row, right.row) < 0; });
  }

  void sortFewByWords(size_t begin, size_t end, Depth depth) {
    Entry* entries = entries_.data();
    for (size_t i = begin + 1; i < end; ++i) {
      const Entry entry = entries[i];
      size_t at = i;
      for (; at > begin && entries[at - 1].word > entry.word; --at) entries[at] = entries[at - 1];
      entries[at] = entry;
    }
    if (depth.level + 1 == order_.levels().size() && !order_.levels().back().values) return;
    for (size_t tie = begin, after = begin; tie < end; tie = after) {
      while (after < end && entries[after].word == entries[tie].word) ++after;
      if (after - tie > 1) sortAtDepth(tie, after, nextDepth(depth, entries[tie].word), false);
    }
  }

  void sortByWords(size_t begin, size_t end, Depth depth, bool inParallel) {
    constexpr size_t kFew = 24;
    constexpr unsigned kMostBits = 11;
    if (end - begin <= kFew) return sortFewByWords(begin, end, depth);
    if (context_ != nullptr) context_->checkCancelled();
    const auto [least, greatest] = boundsOfWords(begin, end);
    if (least == greatest) return sortAtDepth(begin, end, nextDepth(depth, least), inParallel);
    const unsigned bits = std::min<unsigned>(kMostBits, std::bit_width(end - begin));
    const unsigned shift = std::max<unsigned>(std::bit_width(greatest - least), bits) - bits;
    const std::vector<uint32_t> ends =
        distribute(slice(begin, end, inParallel), least, shift, ((greatest - least) >> shift) + 1);

    // Neighbouring small buckets are sorted together, which costs less than a call for each.
    std::vector<std::pair<size_t, size_t>> parts;
    for (size_t bucket = 0, from = begin; bucket < ends.size(); ++bucket) {
      if (bucket + 1 < ends.size() && ends[bucket + 1] - from <= kFew) continue;
      const bool isLarge = inParallel && ends[bucket] - from > std::max(kRowsWorthThreads, (end - begin) / 4);
      if (isLarge) sortByWords(from, ends[bucket], depth, true);
      if (!isLarge && ends[bucket] - from > 1) parts.emplace_back(from, ends[bucket]);
      from = ends[bucket];
    }
    const auto sortPart = [&](size_t part) { sortByWords(parts[part].first, parts[part].second, depth, false); };
    if (inParallel && end - begin > kRowsWorthThreads) return context_->parallelFor(parts.size(), sortPart);
    for (size_t part = 0; part < parts.size(); ++part) sortPart(part);
  }

  std::pair<uint64_t, uint64_t> boundsOfWords(size_t begin, size_t end) const {
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    for (const Entry& entry : std::span(&entries_[begin], end - begin)) {
      const uint64_t word = entry.word;  // A copy, since no reference may point at a packed member.
      least = std::min(least, word);
      greatest = std::max(greatest, word);
    }
    return {least, greatest};
  }

  /// Returns where each bucket ends. Each slice of the rows has its own stretch of every bucket.
  std::vector<uint32_t> distribute(const Slices& slices, uint64_t least, unsigned shift, size_t bucketCount) const {
    std::vector<uint32_t> next(slices.count * bucketCount);
    forEach(slices, [&, least, shift](size_t slice, size_t begin, size_t end) {
      const Entry* __restrict entries = entries_.data();
      Entry* __restrict spare = spare_.data();
      uint32_t* __restrict sizes = &next[slice * bucketCount];
      for (size_t i = begin; i < end; ++i) ++sizes[((spare[i] = entries[i]).word - least) >> shift];
    });
    auto start = static_cast<uint32_t>(slices.begin);
    for (size_t bucket = 0; bucket < bucketCount; ++bucket) {
      for (size_t at = bucket; at < next.size(); at += bucketCount) start += std::exchange(next[at], start);
    }
    forEach(slices, [&, least, shift](size_t slice, size_t begin, size_t end) {
      Entry* __restrict entries = entries_.data();
      const Entry* __restrict spare = spare_.data();
      uint32_t* __restrict places = &next[slice * bucketCount];
      for (size_t i = begin; i < end; ++i) entries[places[(spare[i].word - least) >> shift]++] = spare[i];
    });
    next.erase(next.begin(), next.end() - static_cast<ptrdiff_t>(bucketCount));
    return next;
  }

  const RowOrder& order_;
  const StatementContext* context_;
  PodArray<Entry> entries_;
  PodArray<Entry> spare_;
};

}  // namespace

Selection sortRows(const RowOrder& order, const StatementContext* context) {
  return RadixSorter(order, context).sort();
}

}  // namespace osmia::engine
