#pragma once

#include <cstdint>
#include <string>

namespace osmia::engine {

/// What a table says of a column besides its type. As in Spark, it holds for as long as a query passes the column on
/// unchanged, under whatever name.
struct ColumnDeclaration {
  uint32_t charLength = 0;     ///< The n of a CHAR(n), else 0.
  uint32_t varcharLength = 0;  ///< The n of a VARCHAR(n), else 0.
  std::string comment;
};

}  // namespace osmia::engine
