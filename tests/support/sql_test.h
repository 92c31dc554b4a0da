#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "osmia/osmia.h"

namespace osmia::testing {

using Lines = std::vector<std::string>;

/// The lines that the program would print in the hive format.
inline Lines linesOf(Result result) {
  Lines lines;
  while (const auto batch = result.next()) {
    for (size_t row = 0; row < batch->rowCount; ++row) {
      std::string text;
      for (const Column& column : batch->columns) text += column.text(row) + '\t';
      text.back() = '\n';
      for (size_t at = 0; at < text.size(); at = text.find('\n', at) + 1)
        lines.push_back(text.substr(at, text.find('\n', at) - at));
    }
  }
  return lines;
}

inline Lines query(Connection& connection, const std::string& sql) { return linesOf(connection.execute(sql)); }

inline Lines sorted(Lines lines) {
  std::sort(lines.begin(), lines.end());
  return lines;
}

/// The message of the error that the statement ends in, or nothing but "no error".
inline std::string errorOf(Connection& connection, const std::string& sql) {
  try {
    query(connection, sql);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace osmia::testing
