#include "core/io/write_queue.h"
#include "core/runtime/scheduler.h"
#include "core/types/type_bytes.h"
#include "storage/native/encoding/stored_values.h"
#include "storage/native/segment.h"
#include "storage/native/segment_bounds.h"
#include "storage/native/segment_layout.h"

namespace osmia::engine {
namespace {

using namespace segment_layout;

struct EncodedRowGroup {
  struct Chunk {
    std::string bytes;
    uint64_t checksum = 0;
    ColumnSummary summary;
  };

  size_t rowCount = 0;
  std::vector<Chunk> chunks;
};

EncodedRowGroup::Chunk encodeChunk(const VectorPtr& column) {
  EncodedRowGroup::Chunk chunk;
  chunk.bytes.reserve(column->estimatedBytes() / 2);
  ByteWriter out(chunk.bytes);
  const VectorPtr eachValue = StoredValues::write(out, column);
  chunk.checksum = hashBytes(chunk.bytes);
  chunk.summary.bounds = findBounds(*eachValue);
  chunk.summary.distinct.add(eachValue);
  return chunk;
}

class FileSegmentWriter final : public SegmentWriter {
 public:
  FileSegmentWriter(File& file, std::vector<StoredColumn> columns, const StatementContext& context)
      : context_(context),
        file_(file),
        columns_(std::move(columns)),
        summaries_(columns_.size(), {.bounds = {.mayHaveNulls = false, .mayHaveValues = false}}) {
    std::string header(kMagic);
    ByteWriter(header).write(kFormatVersion);
    file_.append(std::move(header));
  }

  Append encode(const Batch& rows) override {
    if (rows.rowCount > UINT32_MAX) throw SqlError("a row group holds more than {} rows", UINT32_MAX);
    auto group = std::make_shared<EncodedRowGroup>();
    group->rowCount = rows.rowCount;
    group->chunks.resize(rows.columns.size());
    const auto encodeColumn = [&](size_t column) { group->chunks[column] = encodeChunk(rows.columns[column]); };
    // A few rows are not worth waking a thread for.
    const size_t threads = rows.rowCount > 4 * kBatchSize ? context_.threadCount() : 1;
    forEachIndex(context_.scheduler(), "encode", rows.columns.size(), threads, encodeColumn);
    return [this, group] {
      for (const EncodedRowGroup::Chunk& chunk : group->chunks) file_.append(chunk.bytes, group);
      addToFooter(*group);
    };
  }

  void catchUp() override { file_.catchUp(); }

  void finish() override {
    std::string footer;
    ByteWriter out(footer);
    out.writeVarint(columns_.size());
    for (const StoredColumn& column : columns_) {
      out.writeVarint(column.id);
      writeType(out, column.type);
    }
    out.writeVarint(rowCounts_.size());
    out.writeBytes(rowCounts_.data(), rowCounts_.size() * sizeof(uint32_t));
    out.writeBytes(entries_.data(), entries_.size() * sizeof(ChunkEntry));
    footer += bounds_;

    const uint64_t checksum = hashBytes(footer);
    out.write(uint64_t{footer.size()});
    out.write(checksum);
    footer += kMagic;
    file_.append(std::move(footer));
    file_.finish();
  }

  const std::vector<ColumnSummary>& summaries() const override { return summaries_; }

 private:
  void addToFooter(const EncodedRowGroup& group) {
    rowCounts_.push_back(static_cast<uint32_t>(group.rowCount));
    ByteWriter bounds(bounds_);
    for (size_t column = 0; column < columns_.size(); ++column) {
      const EncodedRowGroup::Chunk& chunk = group.chunks[column];
      writeChunkBounds(bounds, chunk.summary.bounds);
      if (bounds_.size() > UINT32_MAX) throw SqlError("the segment file {} has too many chunks", file_.path());
      end_ += chunk.bytes.size();
      entries_.push_back({end_, chunk.checksum, static_cast<uint32_t>(bounds_.size())});
      widenBounds(summaries_[column].bounds, chunk.summary.bounds);
      summaries_[column].distinct.merge(chunk.summary.distinct);
    }
  }

  const StatementContext& context_;
  WriteQueue file_;
  std::vector<StoredColumn> columns_;
  std::vector<ColumnSummary> summaries_;
  uint64_t end_ = kHeaderSize;
  std::vector<uint32_t> rowCounts_;
  std::vector<ChunkEntry> entries_;
  std::string bounds_;
};

}  // namespace

std::unique_ptr<SegmentWriter> SegmentWriter::create(File& file, std::vector<StoredColumn> columns,
                                                     const StatementContext& context) {
  return std::make_unique<FileSegmentWriter>(file, std::move(columns), context);
}

}  // namespace osmia::engine
