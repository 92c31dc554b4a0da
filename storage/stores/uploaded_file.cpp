#include "storage/stores/uploaded_file.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/check.h"
#include "core/runtime/memory_pool.h"

namespace osmia::engine {
namespace {

/// The part that is being collected. A statement may write to thousands of partitions at once, so it moves to a scratch
/// file when memory is short.
class PartBuffer {
 public:
  explicit PartBuffer(RemoteStore& store) : store_(store), memory_(store.context().memory()) {}

  size_t size() const { return scratch_ ? scratch_->size() : bytes_.size(); }

  void append(std::string_view more) {
    if (scratch_) return scratch_->append(more);
    const size_t before = bytes_.size();
    bytes_.resize(before + more.size());
    std::memcpy(bytes_.data() + before, more.data(), more.size());
    memory_.resize(bytes_.memoryBytes());
    if (store_.context().memory().shouldSpill()) {
      scratch_ = store_.createScratch();
      scratch_->append(releaseMemory().view());
    }
  }

  /// Leaves it empty.
  Buffer take() { return scratch_ ? std::exchange(scratch_, nullptr)->readAll() : releaseMemory(); }

 private:
  Buffer releaseMemory() {
    memory_.resize(0);
    return bytes_.release();
  }

  RemoteStore& store_;
  MemoryReservation memory_;
  PodArray<char> bytes_;
  std::unique_ptr<File> scratch_;
};

class UploadedFile final : public File {
 public:
  UploadedFile(RemoteStore& store, std::string path)
      : store_(store), path_(std::move(path)), upload_(store.beginUpload(path_)), part_(store) {}

  const std::string& path() const override { return path_; }
  uint64_t size() const override { return size_; }

  void read(uint64_t /*offset*/, size_t /*size*/, char* /*out*/) const override {
    OSMIA_CHECK(!"a new remote file is only written");
  }

  void append(std::string_view bytes) override {
    OSMIA_CHECK(upload_ != nullptr);
    size_ += bytes.size();
    while (!bytes.empty()) {
      const size_t partSize = upload_->partSize();
      const std::string_view fitting = bytes.substr(0, partSize - part_.size());
      part_.append(fitting);
      bytes.remove_prefix(fitting.size());
      if (part_.size() == partSize) upload_->send(part_.take());
    }
  }

  void sync() override {
    if (isComplete_) return;
    OSMIA_CHECK(upload_ != nullptr);
    store_.checkLeases();
    std::exchange(upload_, nullptr)->complete(part_.take());
    isComplete_ = true;
  }

 private:
  RemoteStore& store_;
  std::string path_;
  /// Null from the start of sync() on.
  std::unique_ptr<Upload> upload_;
  PartBuffer part_;
  uint64_t size_ = 0;
  bool isComplete_ = false;
};

}  // namespace

std::unique_ptr<File> createUploadedFile(RemoteStore& store, const std::string& path) {
  return std::make_unique<UploadedFile>(store, path);
}

}  // namespace osmia::engine
