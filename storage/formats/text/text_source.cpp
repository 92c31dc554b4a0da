// The parts of text files as morsels.

#include <deque>

#include "core/runtime/memory_pool.h"
#include "storage/formats/text/text_files.h"

namespace osmia::engine {
namespace {

class TextMorsel final : public Morsel {
 public:
  TextMorsel(std::unique_ptr<TextPart> part, const ChunkParser& parse, MemoryPool& pool)
      : part_(std::move(part)), parse_(parse), pool_(pool), memory_(pool) {}

  /// It stops early in files that inflate to many times their size.
  void fetch() override {
    constexpr size_t kMostFetchedBytes = size_t{8} << 20;
    while (memory_.bytes() < kMostFetchedBytes) {
      std::optional<TextChunk> chunk = part_->next();
      if (!chunk) return;
      memory_.add(chunk->text.size());
      fetched_.push_back(std::move(*chunk));
    }
  }

  std::unique_ptr<Morsel> splitOffRest() override {
    std::unique_ptr<TextPart> rest = part_->splitOffRest();
    return rest ? std::make_unique<TextMorsel>(std::move(rest), parse_, pool_) : nullptr;
  }

  size_t nextBatch() override {
    while (true) {
      if (const size_t rows = rows_ ? rows_->nextBatch() : 0; rows > 0) return rows;
      rows_.reset();
      std::optional<TextChunk> chunk = nextChunk();
      if (!chunk) return 0;
      rows_ = parse_(std::move(*chunk));
    }
  }

  VectorPtr column(size_t index) override { return rows_->column(index); }

 private:
  std::optional<TextChunk> nextChunk() {
    if (fetched_.empty()) return part_->next();
    TextChunk chunk = std::move(fetched_.front());
    fetched_.pop_front();
    memory_.release(chunk.text.size());
    return chunk;
  }

  std::unique_ptr<TextPart> part_;
  const ChunkParser& parse_;
  MemoryPool& pool_;
  std::deque<TextChunk> fetched_;
  MemoryReservation memory_;
  std::unique_ptr<Morsel> rows_;
};

class TextSource final : public MorselSource {
 public:
  TextSource(std::shared_ptr<TextFiles> files, ChunkParser parse)
      : files_(std::move(files)), parse_(std::move(parse)) {}

  std::unique_ptr<Morsel> next() override {
    std::unique_ptr<TextPart> part = files_->nextPart();
    return part ? std::make_unique<TextMorsel>(std::move(part), parse_, files_->context().memory()) : nullptr;
  }

 private:
  std::shared_ptr<TextFiles> files_;
  ChunkParser parse_;
};

}  // namespace

std::unique_ptr<MorselSource> makeTextSource(std::shared_ptr<TextFiles> files, ChunkParser parse) {
  return std::make_unique<TextSource>(std::move(files), std::move(parse));
}

}  // namespace osmia::engine
