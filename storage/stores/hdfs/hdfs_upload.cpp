#include "storage/stores/hdfs/hdfs_upload.h"

#include <condition_variable>
#include <cstring>
#include <future>
#include <utility>

#include "core/io/file_operations.h"
#include "core/io/path_text.h"

namespace osmia::engine {
namespace {

/// Hands parts from a writer to the thread that sends them. It holds one besides that which is being sent.
class PartPipe {
 public:
  /// Waits for room. False if the pipe is broken.
  bool write(Buffer part) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !waiting_ || isBroken_; });
    waiting_ = std::move(part);
    changed_.notify_all();
    return !isBroken_;
  }

  /// Waits for bytes. An empty part is the end. Nothing if the pipe is broken.
  std::optional<size_t> read(std::span<char> out) {
    if (unread_.size() == 0) {
      unread_ = {};
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return waiting_ || isBroken_; });
      if (isBroken_) return std::nullopt;
      unread_ = *std::exchange(waiting_, std::nullopt);
      changed_.notify_all();
      if (unread_.size() == 0) return 0;
    }
    const size_t count = std::min(out.size(), unread_.size());
    std::memcpy(out.data(), unread_.data(), count);
    unread_ = unread_.slice(count, unread_.size() - count);
    return count;
  }

  /// Either side does this when it leaves.
  void breakOff() {
    const std::lock_guard lock(mutex_);
    isBroken_ = true;
    changed_.notify_all();
  }

 private:
  /// Guards waiting_ and isBroken_.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Buffer> waiting_;
  bool isBroken_ = false;
  /// The reader's own.
  Buffer unread_;
};

/// A hidden name keeps its start, so that whoever clears such files away after a crash finds this one too.
std::string partialPathOf(const std::string& path) {
  std::string name(lastNameOf(path));
  std::erase(name, '%');
  return pathUnder(parentOf(path),
                   fmt::format("{}{}.partial-{}", name.starts_with('.') ? "" : ".", name, randomFileName()));
}

class HdfsUpload final : public Upload {
 public:
  HdfsUpload(RemoteStore& store, WebHdfsClient& client, std::string path)
      : store_(store), client_(client), path_(std::move(path)), partialPath_(partialPathOf(path_)) {}

  ~HdfsUpload() override {
    pipe_.breakOff();
    if (stream_.valid()) stream_.wait();
    try {
      if (mayHavePartialFile_) store_.removeTree(partialPath_);
    } catch (const SqlError&) {
      // It is hidden.
    }
  }

  size_t partSize() const override { return 4 << 20; }

  void send(Buffer part) override {
    if (!std::exchange(mayHavePartialFile_, true)) stream_ = std::async(std::launch::async, [this] { sendStream(); });
    size_ += part.size();
    if (pipe_.write(std::move(part))) return;
    stream_.get();
    throw action().error("the DataNode has closed it too early");
  }

  void complete(Buffer lastPart) override {
    if (stream_.valid()) {
      if (lastPart.size() > 0) send(std::move(lastPart));
      pipe_.write(Buffer());
      stream_.get();
    } else {
      mayHavePartialFile_ = true;
      size_ = lastPart.size();
      client_.create({.http = {.method = "PUT", .body = lastPart.view()}}, true, action());
    }
    const std::optional<StoreEntry> written = store_.findEntry(partialPath_);
    if (!written || written->info.size != size_) throw action().error("the DataNode has not stored all of it");
    store_.rename(partialPath_, path_);
    mayHavePartialFile_ = false;
  }

 private:
  StoreAction action() const { return {"write", partialPath_}; }

  void sendStream() {
    const std::unique_ptr<PartPipe, void (*)(PartPipe*)> reading(&pipe_, [](PartPipe* pipe) { pipe->breakOff(); });
    const auto readPipe = [&](std::span<char> out) { return pipe_.read(out); };
    client_.create({.http = {.method = "PUT", .streamedBody = readPipe}}, true, action());
  }

  RemoteStore& store_;
  WebHdfsClient& client_;
  const std::string path_;
  const std::string partialPath_;
  bool mayHavePartialFile_ = false;
  uint64_t size_ = 0;
  PartPipe pipe_;
  std::shared_future<void> stream_;
};

}  // namespace

std::unique_ptr<Upload> beginHdfsUpload(RemoteStore& store, WebHdfsClient& client, std::string path) {
  return std::make_unique<HdfsUpload>(store, client, std::move(path));
}

}  // namespace osmia::engine
