#include "launchers/beeline_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "repl/options.h"
#include "repl/output/display_text.h"

namespace osmia::launchers {
namespace {

using Cells = std::vector<std::string>;

std::string withEscapes(std::string_view text, const std::map<char, std::string_view>& escapes) {
  std::string escaped;
  for (const char c : text) escaped += escapes.contains(c) ? escapes.at(c) : std::string_view(&c, 1);
  return escaped;
}

/// Beeline pads by characters, however wide they are.
size_t lengthOf(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

std::string padded(const std::string& text, size_t width) {
  return text + std::string(width - std::min(width, lengthOf(text)), ' ');
}

/// Every format works on the text of the cells.
class RowFormatter : public repl::Formatter {
 public:
  RowFormatter(BeelineLayout layout, const std::vector<Field>& columns) : layout_(std::move(layout)) {
    for (const Field& column : columns) names_.push_back(column.name);
  }

  void add(const Batch& batch, std::string& out) final {
    static const std::map<char, std::string_view> kLineEnds{{'\n', "\\n"}, {'\r', "\\r"}};
    for (size_t row = 0; row < batch.rowCount; ++row) {
      Cells cells;
      for (const Column& column : batch.columns) {
        cells.push_back(column.isNull(row) && layout_.isNullEmpty ? "" : column.text(row));
        if (layout_.escapesLineEnds) cells.back() = withEscapes(cells.back(), kLineEnds);
      }
      addRow(std::move(cells), out);
    }
  }

 protected:
  virtual void addRow(Cells cells, std::string& out) = 0;

  const BeelineLayout& layout() const { return layout_; }
  const Cells& names() const { return names_; }

 private:
  BeelineLayout layout_;
  Cells names_;
};

class SeparatedFormatter final : public RowFormatter {
 public:
  using RowFormatter::RowFormatter;

  void begin(std::string& out) override {
    if (layout().showsHeader) addRow(names(), out);
  }

 private:
  void addRow(Cells cells, std::string& out) override {
    static const std::map<char, std::string_view> kDoubledQuote{{'"', "\"\""}};
    const std::string& format = layout().format;
    const std::string separator = format.starts_with("csv")   ? ","
                                  : format.starts_with("tsv") ? "\t"
                                                              : layout().dsvDelimiter;
    for (const std::string& cell : cells) {
      if (&cell != &cells.front()) out += separator;
      if (format == "csv" || format == "tsv") {
        out += "'" + cell + "'";
      } else if (layout().quotes && cell.find_first_of(separator + "\"\r\n") != std::string::npos) {
        out += '"' + withEscapes(cell, kDoubledQuote) + '"';
      } else {
        out += cell;
      }
    }
    out += '\n';
  }
};

class VerticalFormatter final : public RowFormatter {
 public:
  using RowFormatter::RowFormatter;

 private:
  void addRow(Cells cells, std::string& out) override {
    const size_t width = lengthOf(std::ranges::max(names(), {}, lengthOf)) + 2;
    for (size_t i = 0; i < cells.size(); ++i) out += padded(names()[i], width) + cells[i] + '\n';
    out += '\n';
  }
};

class XmlFormatter final : public RowFormatter {
 public:
  using RowFormatter::RowFormatter;

  void begin(std::string& out) override { out += "<resultset>\n"; }
  void finish(std::string& out) override { out += "</resultset>\n"; }

 private:
  void addRow(Cells cells, std::string& out) override {
    static const std::map<char, std::string_view> kMarkup{
        {'&', "&amp;"}, {'"', "&quot;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'\'', "&apos;"}};
    const bool hasAttributes = layout().format == "xmlattr";
    out += hasAttributes ? "  <result" : "  <result>\n";
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string name = withEscapes(names()[i], kMarkup);
      const std::string value = withEscapes(cells[i], kMarkup);
      out += hasAttributes ? fmt::format(R"( {}="{}")", name, value) : fmt::format("    <{0}>{1}</{0}>\n", name, value);
    }
    out += hasAttributes ? "/>\n" : "  </result>\n";
  }
};

/// Each thousand rows have widths of their own, while the rules and the header keep those of the first.
class BoxFormatter final : public RowFormatter {
 public:
  using RowFormatter::RowFormatter;

  void finish(std::string& out) override {
    drawRows(out);
    out += rule_;
  }

 private:
  void addRow(Cells cells, std::string& out) override {
    constexpr size_t kRowsMeasuredTogether = 1000;
    rows_.push_back(std::move(cells));
    if (rows_.size() == kRowsMeasuredTogether) drawRows(out);
  }

  static std::string lineOf(const Cells& cells, const std::vector<size_t>& widths) {
    std::string line = "|";
    for (size_t i = 0; i < cells.size(); ++i) line += " " + padded(cells[i], widths[i]) + " |";
    return line + '\n';
  }

  void drawHeader(const std::vector<size_t>& widths, std::string& out) {
    Cells centred = names();
    rule_ = "+";
    for (size_t i = 0; i < widths.size(); ++i) {
      rule_ += std::string(widths[i] + 2, '-') + '+';
      centred[i].insert(0, (widths[i] - std::min(widths[i], lengthOf(centred[i]))) / 2, ' ');
    }
    rule_ += '\n';
    header_ = rule_ + lineOf(centred, widths) + rule_;
    out += layout().showsHeader ? header_ : rule_;
  }

  void drawRows(std::string& out) {
    std::vector<size_t> widths(names().size());
    const auto widenFor = [&](const Cells& cells) {
      for (size_t i = 0; i < cells.size(); ++i)
        widths[i] = std::min(std::max(widths[i], lengthOf(cells[i]) + 1), layout().mostColumnWidth);
    };
    if (rule_.empty()) widenFor(names());
    std::ranges::for_each(rows_, widenFor);
    if (rule_.empty()) drawHeader(widths, out);
    for (const Cells& cells : std::exchange(rows_, {})) {
      const size_t interval = layout().headerInterval;
      if (layout().showsHeader && drawnCount_ > 0 && interval > 0 && drawnCount_ % interval == 0) out += header_;
      out += lineOf(cells, widths);
      ++drawnCount_;
    }
  }

  std::vector<Cells> rows_;
  std::string rule_;
  std::string header_;
  size_t drawnCount_ = 0;
};

}  // namespace

std::string BeelineLayout::formatNamed(const std::string& name) {
  constexpr std::string_view kNames[] = {"table", "vertical", "csv2",    "tsv2",       "dsv",
                                         "csv",   "tsv",      "xmlattr", "xmlelements"};
  if (std::ranges::count(kNames, repl::toLower(name)) > 0) return repl::toLower(name);
  throw repl::UsageError(fmt::format(
      "there is no output format `{}`; choose table, vertical, csv2, tsv2, dsv, csv, tsv, xmlattr or xmlelements",
      name));
}

std::unique_ptr<repl::Formatter> makeBeelineFormatter(const BeelineLayout& layout, const std::vector<Field>& columns) {
  if (layout.format == "table") return std::make_unique<BoxFormatter>(layout, columns);
  if (layout.format == "vertical") return std::make_unique<VerticalFormatter>(layout, columns);
  if (layout.format.starts_with("xml")) return std::make_unique<XmlFormatter>(layout, columns);
  return std::make_unique<SeparatedFormatter>(layout, columns);
}

}  // namespace osmia::launchers
