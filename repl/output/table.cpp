#include "repl/output/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "repl/output/display_text.h"

namespace osmia::repl {
namespace {

struct Cell {
  std::string text;
  Colour colour = Colour::Plain;
};
using Row = std::vector<Cell>;

/// A column as it is drawn.
struct Slot {
  /// Nothing for the column of dots that stands for those left out.
  std::optional<size_t> column;
  size_t width;
  Alignment alignment = Alignment::Left;
};

/// The bar and the two spaces around a cell.
constexpr size_t kCellMargin = 3;

size_t boxWidth(const std::vector<Slot>& slots, size_t widestText) {
  size_t width = 1;
  for (const Slot& slot : slots) width += std::min(slot.width, widestText) + kCellMargin;
  return width;
}

/// Narrows the widest columns first, and leaves out middle columns rather than make any too narrow to read.
std::vector<Slot> fitToScreen(const std::vector<Slot>& all, size_t screenWidth) {
  constexpr size_t kNarrowestReadable = 20;  // Any BIGINT, or a timestamp to the second.
  std::vector<Slot> slots = all;
  for (size_t kept = std::min(all.size() - 1, screenWidth / kCellMargin);
       kept > 0 && boxWidth(slots, kNarrowestReadable) > screenWidth; --kept) {
    slots.assign(all.begin(), all.begin() + (kept + 1) / 2);
    slots.push_back({.width = 1});
    slots.insert(slots.end(), all.end() - kept / 2, all.end());
  }
  size_t widestText = screenWidth;
  while (widestText > 1 && boxWidth(slots, widestText) > screenWidth) --widestText;
  for (Slot& slot : slots) slot.width = std::min(slot.width, widestText);
  return slots;
}

class TableFormatter : public Formatter {
 public:
  TableFormatter(const std::vector<Field>& columns, const Layout& layout)
      : screen_(layout.screen), mostRows_(layout.screen.width ? layout.mostRows : 0) {
    for (const Field& column : columns) {
      slots_.push_back({slots_.size(), 1, column.type.isNumeric() ? Alignment::Right : Alignment::Left});
      names_.push_back({showControls(column.name), Colour::Bold});
      types_.push_back({showControls(column.type.name()), Colour::Dim});
    }
    widenFor(names_);
    widenFor(types_);
  }

  void add(const Batch& batch, std::string& out) override {
    // So that a result of any size needs little memory, a long one that is shown in full takes several boxes.
    constexpr size_t kRowsInBox = 100'000;
    if (mostRows_ == 0 && rows_.size() >= kRowsInBox) drawBox(out);
    size_t row = 0;
    for (; row < batch.rowCount && (mostRows_ == 0 || rows_.size() < (mostRows_ + 1) / 2); ++row)
      rows_.push_back(rowOf(batch, row));
    if (row < batch.rowCount) lastBatches_.push_back(batch);
    rowCount_ += batch.rowCount;
    // Only the rows that are still last at the end are turned into text.
    while (!lastBatches_.empty() && rowsAfterOldestBatch() >= mostRows_ / 2) lastBatches_.pop_front();
  }

  void finish(std::string& out) override {
    const size_t lastCount = mostRows_ == 0 ? 0 : std::min(mostRows_ / 2, rowCount_ - rows_.size());
    const bool isAbridged = mostRows_ != 0 && rowCount_ > mostRows_;
    if (isAbridged) rows_.emplace_back(slots_.size(), Cell{"⋮", Colour::Dim});
    std::vector<Row> lastToFirst;
    for (auto batch = lastBatches_.rbegin(); batch != lastBatches_.rend(); ++batch) {
      for (size_t row = batch->rowCount; row > 0 && lastToFirst.size() < lastCount; --row)
        lastToFirst.push_back(rowOf(*batch, row - 1));
    }
    rows_.insert(rows_.end(), lastToFirst.rbegin(), lastToFirst.rend());
    const size_t shownColumns = drawBox(out);
    if (isAbridged) drawNote(fmt::format("{} rows, {} shown (.maxrows 0 shows all)", rowCount_, mostRows_), out);
    if (shownColumns < slots_.size()) drawNote(fmt::format("{} columns, {} shown", slots_.size(), shownColumns), out);
  }

 private:
  static Row rowOf(const Batch& batch, size_t row) {
    Row cells;
    for (const Column& column : batch.columns)
      cells.push_back({showControls(column.text(row)), column.isNull(row) ? Colour::Dim : Colour::Plain});
    return cells;
  }

  size_t rowsAfterOldestBatch() const {
    size_t count = 0;
    for (size_t i = 1; i < lastBatches_.size(); ++i) count += lastBatches_[i].rowCount;
    return count;
  }

  void widenFor(const Row& row) {
    for (size_t i = 0; i < row.size(); ++i) slots_[i].width = std::max(slots_[i].width, displayWidth(row[i].text));
  }

  /// Draws and forgets the rows gathered so far. Returns how many columns had room.
  size_t drawBox(std::string& out) {
    for (const Row& row : rows_) widenFor(row);
    const std::vector<Slot> slots = screen_.width ? fitToScreen(slots_, *screen_.width) : slots_;
    drawRule(slots, "┌", "┬", "┐", out);
    drawRow(slots, names_, out);
    drawRow(slots, types_, out);
    if (!rows_.empty()) drawRule(slots, "├", "┼", "┤", out);
    for (const Row& row : rows_) drawRow(slots, row, out);
    drawRule(slots, "└", "┴", "┘", out);
    rows_.clear();
    return std::ranges::count_if(slots, [](const Slot& slot) { return slot.column.has_value(); });
  }

  void drawRule(const std::vector<Slot>& slots, std::string_view left, std::string_view between, std::string_view right,
                std::string& out) const {
    std::string rule;
    for (const Slot& slot : slots) rule.append(rule.empty() ? left : between).append(repeat("─", slot.width + 2));
    out += paint(rule.append(right), Colour::Dim, screen_) + '\n';
  }

  void drawRow(const std::vector<Slot>& slots, const Row& row, std::string& out) const {
    const std::string bar = paint("│", Colour::Dim, screen_);
    const Cell leftOut{"…", Colour::Dim};
    for (const Slot& slot : slots) {
      const Cell& cell = slot.column ? row[*slot.column] : leftOut;
      out.append(bar).append(" ").append(paint(fit(cell.text, slot.width, slot.alignment), cell.colour, screen_));
      out += ' ';
    }
    out.append(bar).append("\n");
  }

  void drawNote(std::string_view note, std::string& out) const {
    out += paint(shorten(note, *screen_.width), Colour::Dim, screen_) + '\n';
  }

  Screen screen_;
  size_t mostRows_;
  std::vector<Slot> slots_;
  Row names_;
  Row types_;
  std::vector<Row> rows_;
  std::deque<Batch> lastBatches_;
  size_t rowCount_ = 0;
};

/// For results that are lines to read, which a box would cut short.
class ProseFormatter : public Formatter {
 public:
  void add(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.rowCount; ++row) out += showControls(batch.columns[0].text(row), "\t\n") + '\n';
  }
};

/// The columns of EXPLAIN, SHOW CREATE TABLE, DESCRIBE FUNCTION and dfs.
bool isProse(const Field& column) {
  return column.type.kind() == TypeKind::String && (column.name == "plan" || column.name == "createtab_stmt" ||
                                                    column.name == "function_desc" || column.name == "DFS Output");
}

}  // namespace

std::unique_ptr<Formatter> makeTableFormatter(const std::vector<Field>& columns, const Layout& layout) {
  if (columns.size() == 1 && isProse(columns[0])) return std::make_unique<ProseFormatter>();
  // What DESCRIBE says is of no use in part.
  const bool isDescription = columns[0].name == "col_name" || columns[0].name == "info_name";
  return std::make_unique<TableFormatter>(
      columns, isDescription ? Layout{.screen = {.hasColour = layout.screen.hasColour}} : layout);
}

}  // namespace osmia::repl
