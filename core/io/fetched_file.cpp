#include "core/io/fetched_file.h"

#include <algorithm>
#include <cstring>

#include "core/base/check.h"
#include "core/runtime/memory_pool.h"

namespace osmia::engine {
namespace {

class FetchedFile final : public File {
 public:
  FetchedFile(const File& file, std::vector<ByteRange> ranges, const StatementContext& context)
      : file_(file), memory_(context.memory()) {
    // Each thread must be able to hold a split, with room left for the operators.
    const uint64_t allowance = context.memory().budget().spillThreshold() / 2 / context.threadCount();
    for (const ByteRange& range : ranges) {
      if (memory_.bytes() + range.size > allowance || context.memory().shouldSpill()) continue;
      memory_.resize(memory_.bytes() + range.size);
      blocks_.push_back({range, Buffer(range.size)});
    }
    fetchBlocks(context);
  }

  const std::string& path() const override { return file_.path(); }
  uint64_t size() const override { return file_.size(); }

  void read(uint64_t offset, size_t size, char* out) const override {
    const auto block =
        std::ranges::upper_bound(blocks_, offset, {}, [](const Block& each) { return each.range.end(); });
    if (block == blocks_.end() || offset < block->range.offset || offset + size > block->range.end())
      return file_.read(offset, size, out);
    std::memcpy(out, block->bytes.data() + (offset - block->range.offset), size);
  }

  void append(std::string_view /*bytes*/) override { OSMIA_CHECK(!"a fetched file is only read"); }
  void sync() override { OSMIA_CHECK(!"a fetched file is only read"); }

 private:
  struct Block {
    ByteRange range;
    Buffer bytes;
  };

  /// One connection to a store is slower than several, so a long block is fetched in pieces.
  void fetchBlocks(const StatementContext& context) {
    constexpr uint64_t kLongestRequest = 8 << 20;
    constexpr size_t kMostRequestsAtOnce = 8;
    std::vector<std::pair<ByteRange, char*>> requests;
    for (Block& block : blocks_) {
      for (uint64_t done = 0; done < block.range.size; done += kLongestRequest) {
        const ByteRange piece{block.range.offset + done, std::min(kLongestRequest, block.range.size - done)};
        requests.emplace_back(piece, block.bytes.data() + done);
      }
    }
    context.requestTogether(requests.size(), kMostRequestsAtOnce, [&](size_t request) {
      const auto& [range, out] = requests[request];
      file_.read(range.offset, range.size, out);
    });
  }

  const File& file_;
  MemoryReservation memory_;
  /// Sorted, and apart from each other.
  std::vector<Block> blocks_;
};

}  // namespace

std::vector<ByteRange> mergeRanges(std::vector<ByteRange> ranges, uint64_t largestGap) {
  std::erase_if(ranges, [](const ByteRange& range) { return range.size == 0; });
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> merged;
  for (const ByteRange& range : ranges) {
    if (merged.empty() || range.offset > merged.back().end() + largestGap) {
      merged.push_back(range);
    } else {
      merged.back().size = std::max(merged.back().end(), range.end()) - merged.back().offset;
    }
  }
  return merged;
}

std::unique_ptr<File> fetchRanges(const File& file, std::vector<ByteRange> ranges, const StatementContext& context) {
  // About what arrives in the time that a further request would take to begin.
  constexpr uint64_t kLargestGap = 256 << 10;
  // The ranges come from the file's own metadata, which may be damaged.
  for (ByteRange& range : ranges) {
    range.offset = std::min(range.offset, file.size());
    range.size = std::min(range.size, file.size() - range.offset);
  }
  return std::make_unique<FetchedFile>(file, mergeRanges(std::move(ranges), kLargestGap), context);
}

}  // namespace osmia::engine
