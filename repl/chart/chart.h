#pragma once

#include "osmia/result.h"
#include "repl/output/output.h"

namespace osmia::repl {

constexpr size_t kMostBars = 500;

/// A result that has been printed, with its rows if they are few enough to chart.
struct KeptResult {
  std::vector<Field> columns;
  std::vector<Batch> batches;
  size_t rowCount = 0;

  void add(const Batch& batch);
};

/// Horizontal bars on one scale. Its texts are free of control characters.
struct Chart {
  struct Bar {
    std::string label;
    std::string valueText;
    /// Where the bar starts and ends, from 0 to 1 of the scale. One of them is the place of zero.
    double from;
    double to;
  };
  struct Group {
    /// Empty where there is one label column, and so one group.
    std::string label;
    std::vector<Bar> bars;
  };

  std::string title;
  std::vector<Group> groups;
  size_t groupWidth = 0;  ///< Of the widest text of each kind, in character cells.
  size_t labelWidth = 0;
  size_t valueWidth = 0;
};

/// `columnNames` are `[[GROUP] LABEL] VALUE`; those that are missing are chosen from the result.
Chart makeChart(const KeptResult& result, const std::vector<std::string>& columnNames);

std::string drawAsText(const Chart& chart, const Screen& screen);
std::string drawAsSvg(const Chart& chart);

}  // namespace osmia::repl
