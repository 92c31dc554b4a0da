#include "storage/formats/text/cell_source.h"

#include <algorithm>

#include "core/vector/reshape.h"
#include "storage/formats/text/advice.h"
#include "storage/formats/text/cell_parser.h"

namespace osmia::engine {
namespace {

/// What the morsels of one scan share.
struct SharedScan {
  SharedScan(CellScan how, std::shared_ptr<const TextFiles> files)
      : scan(std::move(how)), problems(std::move(files), scan.malformed == MalformedRows::Fail) {}

  CellScan scan;
  ProblemLog problems;
};

class CellMorsel final : public Morsel {
 public:
  CellMorsel(TextChunk chunk, SharedScan& shared)
      : scan_(shared.scan),
        problems_(shared.problems),
        chunk_(std::move(chunk)),
        rows_(scan_.split(chunk_, problems_)),
        cells_(std::min(kBatchSize, rows_->size())) {}

  size_t nextBatch() override {
    firstRow_ += rowCount_;
    // Batches of equal size, so that the end of a chunk leaves no tiny one.
    const size_t rowsLeft = rows_->size() - firstRow_;
    const size_t batchesLeft = (rowsLeft + kBatchSize - 1) / kBatchSize;
    rowCount_ = rowsLeft == 0 ? 0 : (rowsLeft + batchesLeft - 1) / batchesLeft;
    misfitRows_.clear();
    return rowCount_;
  }

  VectorPtr column(size_t index) override {
    const Field& field = scan_.schema[scan_.columns[index]];
    const std::span<Cell> cells(cells_.data(), rowCount_);
    const bool looksForLosses = scan_.hasLostData && !*scan_.hasLostData;
    CellParser parser(scan_.rules, chunk_.text, looksForLosses);
    rows_->readCells(scan_.columns[index], firstRow_, cells, parser.arena());
    VectorPtr values = parser.parse(field.type, cells);
    if (!parser.misfits().empty()) note(field, parser.misfits());
    if (looksForLosses && parser.hasLostData()) *scan_.hasLostData = true;
    return values;
  }

  /// The next batch, without the rows in which any of its columns has a misfit.
  std::optional<Batch> readWellFormedRows() {
    const std::optional<Batch> batch = readBatch(*this, scan_.columns.size());
    if (!batch || misfitRows_.empty()) return batch;
    Selection kept;
    for (uint32_t row = 0; row < rowCount_; ++row) {
      if (!misfitRows_[row]) kept.push_back(row);
    }
    return take(*batch, kept);
  }

 private:
  void note(const Field& field, const std::vector<Misfit>& misfits) {
    misfitRows_.resize(rowCount_);
    for (const Misfit& misfit : misfits) misfitRows_[misfit.cell.row] = true;
    const Misfit& first = *std::ranges::min_element(misfits, {}, [](const Misfit& misfit) { return misfit.cell.row; });
    const size_t row = firstRow_ + first.cell.row;
    problems_.noteCells(field.name, chunk_, rows_->line(row).data(), misfits.size(), [&] {
      return Problem{.what = fmt::format("{} in column `{}` is not a valid {}", excerptOf(first.cell.text()),
                                         field.name, first.type->toString()),
                     .outcome = scan_.malformed == MalformedRows::Drop ? "the row is dropped" : "it is read as NULL",
                     .hint = adviseOnCell(first.cell.text(), field.name, *first.type, chunk_.startsFile && row == 0,
                                          scan_.rules.family)};
    });
  }

  const CellScan& scan_;
  ProblemLog& problems_;
  TextChunk chunk_;
  std::unique_ptr<SplitRows> rows_;
  PodArray<Cell> cells_;
  size_t firstRow_ = 0;
  size_t rowCount_ = 0;
  std::vector<bool> misfitRows_;
};

}  // namespace

std::unique_ptr<MorselSource> readCells(std::vector<FileInfo> files, CellScan scan, const StatementContext& context) {
  // A wide table has long lines, and its batches should still have more than a few rows.
  constexpr size_t kChunkBytesPerColumn = size_t{8} << 10;
  constexpr size_t kLargestChunk = size_t{2} << 20;
  constexpr size_t kManyColumns = 32;
  if (scan.schema.size() > kManyColumns) {
    scan.lines.chunkSize = std::min(scan.schema.size() * kChunkBytesPerColumn, kLargestChunk);
  }
  auto text = std::make_shared<TextFiles>(std::move(files), scan.lines, context, TextFiles::Purpose::Scan);
  auto shared = std::make_shared<SharedScan>(std::move(scan), text);
  return makeTextSource(std::move(text), [shared](TextChunk chunk) -> std::unique_ptr<Morsel> {
    auto morsel = std::make_unique<CellMorsel>(std::move(chunk), *shared);
    if (shared->scan.malformed != MalformedRows::Drop) return morsel;
    return makeMorsel([all = std::shared_ptr<CellMorsel>(std::move(morsel))] { return all->readWellFormedRows(); });
  });
}

}  // namespace osmia::engine
