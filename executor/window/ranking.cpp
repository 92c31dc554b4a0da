// The window functions that depend only on where a row stands.

#include "core/base/check.h"
#include "executor/window/window_evaluator.h"

namespace osmia::engine {
namespace {

/// The first buckets get one row more than the rest.
int64_t bucketOf(int64_t position, int64_t rowCount, int64_t bucketCount) {
  const int64_t smallSize = rowCount / bucketCount;
  const int64_t largeBuckets = rowCount % bucketCount;
  const int64_t rowsInLarge = largeBuckets * (smallSize + 1);
  if (position < rowsInLarge) return position / (smallSize + 1);
  return largeBuckets + (position - rowsInLarge) / smallSize;
}

class RankingEvaluator final : public WindowEvaluator {
 public:
  RankingEvaluator(const WindowCall& call, ChunkCache& chunks) : call_(call), chunks_(chunks) {}

  void beginChunk() override { denseRank_ = chunks_.current().firstDenseRank(); }

  VectorPtr values(size_t first, size_t count) override {
    WindowChunk& chunk = chunks_.current();
    const auto forEachRow = [&]<typename T>(T /*type*/, const auto& valueOf) {
      const auto result = Vector::flat(call_.column.type, count);
      T* __restrict out = result->mutableValues<T>();
      for (size_t i = 0; i < count; ++i) out[i] = static_cast<T>(valueOf(first + i));
      return result;
    };

    const RowRanges& partitions = chunk.partitions();
    const auto positionOf = [&](size_t row) {
      return chunk.begin() + static_cast<RowNumber>(row) - partitions.begins[row];
    };
    const auto sizeOf = [&](size_t row) { return partitions.ends[row] - partitions.begins[row]; };
    if (call_.kind == WindowCall::Kind::RowNumber)
      return forEachRow(int32_t(), [&](size_t row) { return positionOf(row) + 1; });
    if (call_.kind == WindowCall::Kind::Ntile)
      return forEachRow(int32_t(),
                        [&](size_t row) { return bucketOf(positionOf(row), sizeOf(row), call_.number) + 1; });

    if (call_.kind == WindowCall::Kind::DenseRank) {
      const uint8_t* startsPartition = chunk.partitionStarts().data();
      const uint8_t* startsPeers = chunk.peerStarts().data();
      return forEachRow(int32_t(), [&](size_t row) {
        denseRank_ = startsPartition[row] != 0 ? 1 : denseRank_ + startsPeers[row];
        return denseRank_;
      });
    }

    const RowRanges& peers = chunk.peers();
    const auto rowsBeforePeers = [&](size_t row) { return peers.begins[row] - partitions.begins[row]; };
    if (call_.kind == WindowCall::Kind::Rank)
      return forEachRow(int32_t(), [&](size_t row) { return rowsBeforePeers(row) + 1; });
    if (call_.kind == WindowCall::Kind::PercentRank) {
      return forEachRow(double(), [&](size_t row) {
        return static_cast<double>(rowsBeforePeers(row)) / static_cast<double>(std::max<int64_t>(sizeOf(row) - 1, 1));
      });
    }
    OSMIA_CHECK(call_.kind == WindowCall::Kind::CumeDist);
    return forEachRow(double(), [&](size_t row) {
      return static_cast<double>(peers.ends[row] - partitions.begins[row]) / static_cast<double>(sizeOf(row));
    });
  }

 private:
  const WindowCall& call_;
  ChunkCache& chunks_;
  /// Of the last row that was asked for, or at first of the first row.
  int64_t denseRank_ = 0;
};

}  // namespace

std::unique_ptr<WindowEvaluator> makeRankingEvaluator(size_t function, ChunkCache& chunks) {
  return std::make_unique<RankingEvaluator>(chunks.input().shape().functions[function].call, chunks);
}

}  // namespace osmia::engine
