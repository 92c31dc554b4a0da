#include "repl/chart/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "repl/output/display_text.h"
#include "repl/output/formats.h"

namespace osmia::repl {
namespace {

using Fields = std::vector<Field>;

size_t columnNamed(const Fields& columns, const std::string& name) {
  std::string known;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (toLower(columns[i].name) == toLower(name)) return i;
    known += (i == 0 ? "" : ", ") + columns[i].name;
  }
  throw Error(fmt::format("the last result has no column `{}`, only {}\n  The name of a chart's file ends in .svg.",
                          name, known));
}

/// Numbers that name or order things, and measure nothing.
bool isOrdinal(const Field& column) {
  const std::string name = toLower(column.name);
  const std::string lastWord = name.substr(name.rfind('_') + 1);
  return lastWord == "id" || lastWord == "rank" || lastWord == "rn" || lastWord == "rk" || name == "r";
}

size_t chooseValue(const Fields& columns) {
  for (const bool takesOrdinals : {false, true}) {
    for (size_t i = columns.size(); i-- > 0;) {
      if (columns[i].type.isNumeric() && (takesOrdinals || !isOrdinal(columns[i]))) return i;
    }
  }
  throw Error("the last result has no column of numbers to chart");
}

/// The first two columns that are not numbers. Numbers before the value stand in, as years or ids do.
std::vector<size_t> chooseLabels(const Fields& columns, size_t value) {
  std::vector<size_t> labels;
  for (size_t i = 0; i < columns.size() && labels.size() < 2; ++i) {
    if (!columns[i].type.isNumeric()) labels.push_back(i);
  }
  const size_t firstText = labels.empty() ? value : labels[0];
  for (size_t i = 0; i < value && labels.size() < 2; ++i) {
    if (columns[i].type.isNumeric() && (i < firstText || isOrdinal(columns[i]))) labels.push_back(i);
  }
  std::ranges::sort(labels);
  return labels;
}

/// Groups come in the order of their first rows.
Chart::Group& groupLabelled(Chart& chart, const std::string& label) {
  const auto found = std::ranges::find(chart.groups, label, &Chart::Group::label);
  return found != chart.groups.end() ? *found : chart.groups.emplace_back(Chart::Group{.label = label});
}

/// The bars run between zero and their values, which are not scaled yet.
void addBars(const Batch& batch, const std::vector<size_t>& labels, size_t value, Chart& chart) {
  const Column& values = batch.columns[value];
  for (size_t row = 0; row < batch.rowCount; ++row) {
    const auto text = [&](size_t column) { return showControls(batch.columns[column].text(row)); };
    const double number = values.isNull(row) || !std::isfinite(values.getDouble(row)) ? 0 : values.getDouble(row);
    Chart::Group& group = groupLabelled(chart, labels.size() == 2 ? text(labels[0]) : "");
    group.bars.push_back({.label = labels.empty() ? std::to_string(group.bars.size() + 1) : text(labels.back()),
                          .valueText = text(value),
                          .from = std::min(number, 0.0),
                          .to = std::max(number, 0.0)});
  }
}

void scaleAndMeasure(Chart& chart) {
  double lowest = 0;
  double highest = 0;
  for (const Chart::Group& group : chart.groups) {
    chart.groupWidth = std::max(chart.groupWidth, displayWidth(group.label));
    for (const Chart::Bar& bar : group.bars) {
      lowest = std::min(lowest, bar.from);
      highest = std::max(highest, bar.to);
      chart.labelWidth = std::max(chart.labelWidth, displayWidth(bar.label));
      chart.valueWidth = std::max(chart.valueWidth, bar.valueText.size());
    }
  }
  const double halfRange = highest / 2 - lowest / 2;  // The whole could overflow.
  const auto place = [&](double number) { return halfRange > 0 ? (number / 2 - lowest / 2) / halfRange : 0; };
  for (Chart::Group& group : chart.groups) {
    for (Chart::Bar& bar : group.bars) {
      bar.from = place(bar.from);
      bar.to = place(bar.to);
    }
  }
}

}  // namespace

void KeptResult::add(const Batch& batch) {
  rowCount += batch.rowCount;
  if (rowCount <= kMostBars) {
    batches.push_back(batch);
  } else {
    batches.clear();
  }
}

Chart makeChart(const KeptResult& result, const std::vector<std::string>& columnNames) {
  const Fields& columns = result.columns;
  if (columns.empty()) throw Error("there is no result to chart; run a query first");
  if (result.rowCount > kMostBars)
    throw Error(
        fmt::format("a chart has at most {} bars, and the last result has {} rows", kMostBars, result.rowCount));
  if (columnNames.size() > 3) throw Error("a chart takes at most three columns: group, label and value");

  const size_t value = columnNames.empty() ? chooseValue(columns) : columnNamed(columns, columnNames.back());
  if (!columns[value].type.isNumeric())
    throw Error(fmt::format("column `{}` is {}, not a number", columns[value].name, columns[value].type.name()));
  std::vector<size_t> labels;
  for (size_t i = 0; i + 1 < columnNames.size(); ++i) labels.push_back(columnNamed(columns, columnNames[i]));
  if (labels.empty()) labels = chooseLabels(columns, value);

  Chart chart{.title = showControls(columns[value].name)};
  for (size_t i = 0; i < labels.size(); ++i)
    chart.title += (i == 0 ? " by " : " and ") + showControls(columns[labels[i]].name);
  if (result.rowCount == 0) chart.title += ": no rows";
  for (const Batch& batch : result.batches) addBars(batch, labels, value, chart);
  scaleAndMeasure(chart);
  return chart;
}

}  // namespace osmia::repl
