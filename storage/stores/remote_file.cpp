#include "storage/stores/remote_file.h"

#include <algorithm>
#include <cstring>
#include <list>

#include "core/base/check.h"
#include "storage/stores/store_error.h"

namespace osmia::engine {
namespace {

class RemoteFile final : public File {
 public:
  RemoteFile(RemoteStore& store, const FileInfo& file) : store_(store), listed_(file) {
    for (const std::string* name : {&file.pathBeforeAdded, &file.path, &file.pathAfterReplaced}) {
      if (!name->empty()) names_.push_back(*name);
    }
  }

  const std::string& path() const override { return listed_.path; }
  uint64_t size() const override { return listed_.size; }

  void read(uint64_t offset, size_t count, char* out) const override {
    if (offset > size() || count > size() - offset) throw StoreAction{"read", path()}.error("the file ends too early");
    while (count > 0) {
      Block block = blockFor(offset, count);
      if (!block.bytes) {
        if (block.offset == offset && block.size == count && count >= kLargeRead) return fetch(offset, {out, count});
        block.bytes = Buffer(block.size);
        fetch(block.offset, {block.bytes.data(), block.size});
        keep(block);
      }
      const size_t served = std::min<uint64_t>(count, block.end() - offset);
      std::memcpy(out, block.bytes.data() + (offset - block.offset), served);
      offset += served;
      out += served;
      count -= served;
    }
  }

  void append(std::string_view /*bytes*/) override { OSMIA_CHECK(!"a remote file is never appended to"); }
  void sync() override {}

 private:
  static constexpr size_t kSmallestBlock = 64 << 10;
  /// The footer of nearly every Parquet or ORC file fits.
  static constexpr size_t kTailSize = 256 << 10;
  static constexpr size_t kLargestBlock = 4 << 20;
  /// From this size on, a read is worth a request of its own.
  static constexpr size_t kLargeRead = 1 << 20;
  static constexpr size_t kMostKeptBytes = 2 * kLargestBlock;

  struct Block {
    uint64_t offset = 0;
    size_t size = 0;
    Buffer bytes = {};

    uint64_t end() const { return offset + size; }
  };

  /// A kept block that holds the byte at `offset`, or else one to fetch, which has no bytes yet.
  Block blockFor(uint64_t offset, size_t count) const {
    const std::lock_guard lock(mutex_);
    const auto holder = std::ranges::find_if(
        blocks_, [&](const Block& block) { return block.offset <= offset && offset < block.end(); });
    if (holder != blocks_.end()) {
      blocks_.splice(blocks_.begin(), blocks_, holder);
      return *holder;
    }
    if (count >= kLargeRead) return {offset, count};
    if (size() - offset <= kTailSize) {
      const size_t tail = std::min<uint64_t>(size(), kTailSize);
      return {size() - tail, tail};
    }
    // A read that goes on where a block ends belongs to a stream, which gets ever larger blocks and never looks back.
    size_t wanted = kSmallestBlock;
    if (const auto before = std::ranges::find(blocks_, offset, &Block::end); before != blocks_.end()) {
      wanted = std::min(8 * before->size, kLargestBlock);
      if (before->offset > 0) blocks_.erase(before);  // The start is read again once its format is known.
    }
    return {offset, std::min<uint64_t>(std::max(wanted, count), size() - offset)};
  }

  void keep(const Block& block) const {
    const std::lock_guard lock(mutex_);
    blocks_.push_front(block);
    size_t total = 0;
    blocks_.remove_if([&](const Block& each) { return (total += each.size) > kMostKeptBytes; });
  }

  bool isListedVersion(const FileVersion& version) const {
    if (version.size != size()) return false;
    // A file that is known only from a write's intent has no tag yet. Its first name is that write's alone.
    const std::string expected = store_.expectedTag(listed_, version.tag);
    return version.tag == expected || version.formerTag == expected;
  }

  /// A file moves only from one name to the next, so trying them in that order cannot miss it.
  void fetch(uint64_t offset, std::span<char> out) const {
    bool isReplaced = false;
    for (size_t name = currentName_; name < names_.size(); ++name) {
      const std::optional<FileVersion> version = store_.readRange(names_[name], offset, out);
      if (version && isListedVersion(*version)) {
        currentName_ = name;
        return;
      }
      isReplaced = isReplaced || version.has_value();
    }
    throw StoreAction{"read", path()}
        .error(isReplaced ? "it has changed since the statement began" : "it was deleted after the statement began")
        .withHint("Run the statement again.");
  }

  RemoteStore& store_;
  const FileInfo listed_;
  std::vector<std::string> names_;
  mutable std::atomic<size_t> currentName_ = 0;
  /// Guards blocks_, and is not held during a request.
  mutable std::mutex mutex_;
  /// The most recently used first.
  mutable std::list<Block> blocks_;
};

}  // namespace

std::unique_ptr<File> openRemoteFile(RemoteStore& store, const FileInfo& file) {
  return std::make_unique<RemoteFile>(store, file);
}

}  // namespace osmia::engine
