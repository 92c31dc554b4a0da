// The window functions that fetch another row's value. Each wants the nth candidate of some range of rows, where the
// candidates are all rows or, with IGNORE NULLS, those that have a value.

#include <algorithm>
#include <array>
#include <numeric>

#include "core/vector/reshape.h"
#include "executor/window/frames.h"
#include "executor/window/window_evaluator.h"

namespace osmia::engine {
namespace {

constexpr RowNumber kNoRow = -1;

/// Rank and select over the rows whose value is not NULL. It holds the tables of one chunk at a time, so it is quick
/// for numbers that rise.
class NonNullRows {
 public:
  NonNullRows(size_t function, ChunkCache& chunks)
      : chunks_(chunks),
        rows_(chunks.input().rows()),
        position_(chunks.input().shape().functions[function].arguments[0]),
        valuesBefore_(chunks.input().valuesBefore(function)) {}

  /// How many come before a row, which may be the one after the last.
  int64_t rank(RowNumber row) {
    if (rankOfRow_.empty() || row < begin_ || row >= begin_ + std::ssize(rankOfRow_))
      load(std::min(rows_.chunkOf(row), rows_.chunkCount() - 1));
    return valuesBefore_[chunk_] + rankOfRow_[row - begin_];
  }

  /// The one that has so many before it.
  RowNumber select(int64_t rank) {
    const int64_t local = rank - valuesBefore_[chunk_];
    if (local < 0 || local >= std::ssize(rowOfRank_)) {
      const std::span<const int64_t> beforeChunks = valuesBefore_.first(rows_.chunkCount());
      load(std::ranges::upper_bound(beforeChunks, rank) - beforeChunks.begin() - 1);
    }
    return begin_ + rowOfRank_[rank - valuesBefore_[chunk_]];
  }

 private:
  void load(size_t index) {
    const std::shared_ptr<WindowChunk> chunk = chunks_.at(index);
    const Vector& values = *chunk->column(position_);
    chunk_ = index;
    begin_ = chunk->begin();
    rowOfRank_ = rowsNotNull(values.nullBuffer(), values.size());
    rankOfRow_.resize(values.size() + 1);
    rankOfRow_[0] = 0;
    for (size_t row = 0; row < values.size(); ++row)
      rankOfRow_[row + 1] = rankOfRow_[row] + (values.isNull(row) ? 0 : 1);
  }

  ChunkCache& chunks_;
  const SortedRows& rows_;
  size_t position_;
  std::span<const int64_t> valuesBefore_;

  size_t chunk_ = 0;
  RowNumber begin_ = 0;
  Selection rankOfRow_;
  Selection rowOfRank_;
};

class ValueEvaluator final : public WindowEvaluator {
 public:
  ValueEvaluator(size_t index, ChunkCache& chunks)
      : index_(index), function_(chunks.input().shape().functions[index]), call_(function_.call), chunks_(chunks) {}

  void beginChunk() override {
    const bool isOwnValue = call_.kind == WindowCall::Kind::Shift && call_.number == 0;
    results_ = isOwnValue ? chunks_.current().column(function_.arguments[0]) : fetch(findSources());
  }

  VectorPtr values(size_t first, size_t count) override { return slice(results_, first, count); }

 private:
  /// For lag the rows before each row in its partition, and for lead those after it.
  RowRanges rangesToSearch() const {
    if (call_.kind == WindowCall::Kind::NthValue) return framesOf(function_, chunks_);
    WindowChunk& chunk = chunks_.current();
    RowRanges ranges{PodArray<RowNumber>(chunk.size()), PodArray<RowNumber>(chunk.size())};
    if (call_.number < 0) {
      std::ranges::copy(chunk.partitions().begins, ranges.begins.begin());
      std::iota(ranges.ends.begin(), ranges.ends.end(), chunk.begin());
    } else {
      std::iota(ranges.begins.begin(), ranges.begins.end(), chunk.begin() + 1);
      std::ranges::copy(chunk.partitions().ends, ranges.ends.begin());
    }
    return ranges;
  }

  /// For each row, the row whose value it gets, or kNoRow. The rows that are found only ever rise.
  PodArray<RowNumber> findSources() const {
    RowRanges ranges = rangesToSearch();
    if (!call_.ignoreNulls) return nthOfEach(std::move(ranges));

    NonNullRows candidates(index_, chunks_);
    for (RowNumber& begin : ranges.begins) begin = candidates.rank(begin);
    for (RowNumber& end : ranges.ends) end = candidates.rank(end);
    PodArray<RowNumber> sources = nthOfEach(std::move(ranges));
    for (RowNumber& source : sources) {
      if (source != kNoRow) source = candidates.select(source);
    }
    return sources;
  }

  /// The call's number counts from 1 at the start of a range, or from -1 at its end.
  PodArray<RowNumber> nthOfEach(RowRanges ranges) const {
    const int64_t number = call_.number;
    PodArray<RowNumber> found = std::move(ranges.begins);
    for (size_t row = 0; row < found.size(); ++row) {
      const RowNumber begin = found[row];
      const RowNumber end = ranges.ends[row];
      const RowNumber nth = number > 0 ? begin + number - 1 : end + number;
      found[row] = nth >= begin && nth < end ? nth : kNoRow;
    }
    return found;
  }

  /// The results are taken from one vector: the chunk's own values, then the defaults, then the values of other chunks.
  VectorPtr fetch(const PodArray<RowNumber>& sources) const {
    WindowChunk& chunk = chunks_.current();
    const VectorPtr defaults = defaultValues();
    const size_t firstDefault = chunk.size();
    const size_t defaultsStep = defaults->size() == 1 ? 0 : 1;
    const size_t firstForeign = firstDefault + defaults->size();

    Selection places(chunk.size());
    PodArray<RowNumber> foreignRows;
    for (size_t row = 0; row < chunk.size(); ++row) {
      const RowNumber source = sources[row];
      if (source == kNoRow || chunk.holds(source)) {
        places[row] =
            static_cast<uint32_t>(source == kNoRow ? firstDefault + row * defaultsStep : source - chunk.begin());
        continue;
      }
      if (foreignRows.empty() || foreignRows.back() != source) foreignRows.push_back(source);
      places[row] = static_cast<uint32_t>(firstForeign + foreignRows.size() - 1);
    }
    const VectorPtr own = chunk.column(function_.arguments[0]);
    return take(concatenate(own->type(), std::array{own, defaults, copyOfRows(foreignRows, own->type())}), places);
  }

  /// One for all rows, or one for each.
  VectorPtr defaultValues() const {
    if (call_.kind == WindowCall::Kind::NthValue) return Vector::allNull(call_.column.type, 1);
    const Value* constant = call_.function.arguments[1]->value();
    return constant != nullptr ? constant->vector() : chunks_.current().column(function_.arguments[1]);
  }

  /// `rows` rise.
  VectorPtr copyOfRows(const PodArray<RowNumber>& rows, const Type& type) const {
    VectorBuilder copy(type, rows.size());
    for (size_t next = 0; next < rows.size();) {
      const std::shared_ptr<WindowChunk> chunk = chunks_.holding(rows[next]);
      Selection inChunk;
      for (; next < rows.size() && chunk->holds(rows[next]); ++next)
        inChunk.push_back(static_cast<uint32_t>(rows[next] - chunk->begin()));
      copy.appendRange(*chunk->rows().gather(function_.arguments[0], inChunk), 0, inChunk.size());
    }
    return copy.finish();
  }

  size_t index_;
  const WindowFunction& function_;
  const WindowCall& call_;
  ChunkCache& chunks_;
  VectorPtr results_;
};

}  // namespace

std::unique_ptr<WindowEvaluator> makeValueEvaluator(size_t function, ChunkCache& chunks) {
  return std::make_unique<ValueEvaluator>(function, chunks);
}

}  // namespace osmia::engine
