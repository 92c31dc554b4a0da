#include "core/scan/morsel.h"

#include <utility>

#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

class ProducedMorsel final : public Morsel {
 public:
  explicit ProducedMorsel(BatchProducer produce) : produce_(std::move(produce)) {}

  size_t nextBatch() override {
    begin_ += count_;
    while (begin_ == current_.rowCount) {
      current_ = {};
      begin_ = count_ = 0;
      std::optional<Batch> next = produce_();
      if (!next) return 0;
      current_ = std::move(*next);
    }
    return count_ = std::min(kBatchSize, current_.rowCount - begin_);
  }

  VectorPtr column(size_t index) override { return slice(current_.columns[index], begin_, count_); }

 private:
  BatchProducer produce_;
  Batch current_;
  size_t begin_ = 0;
  size_t count_ = 0;
};

class CountedSource final : public MorselSource {
 public:
  CountedSource(size_t count, std::function<BatchProducer(size_t)> open) : count_(count), open_(std::move(open)) {}

  std::unique_ptr<Morsel> next() override {
    if (next_ == count_) return nullptr;
    return makeMorsel([this, index = next_++, produce = BatchProducer()]() mutable {
      if (!produce) produce = open_(index);
      return produce();
    });
  }

 private:
  size_t count_;
  std::function<BatchProducer(size_t)> open_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Morsel> makeMorsel(BatchProducer produce) {
  return std::make_unique<ProducedMorsel>(std::move(produce));
}

std::unique_ptr<MorselSource> makeMorselSource(size_t count, std::function<BatchProducer(size_t)> open) {
  return std::make_unique<CountedSource>(count, std::move(open));
}

BatchProducer produceOnce(Batch batch) {
  return [pending = std::optional(std::move(batch))]() mutable { return std::exchange(pending, std::nullopt); };
}

std::optional<Batch> readBatch(Morsel& morsel, size_t columnCount) {
  Batch batch{.rowCount = morsel.nextBatch()};
  if (batch.rowCount == 0) return std::nullopt;
  batch.columns.reserve(columnCount);
  for (size_t i = 0; i < columnCount; ++i) batch.columns.push_back(morsel.column(i));
  return batch;
}

}  // namespace osmia::engine
