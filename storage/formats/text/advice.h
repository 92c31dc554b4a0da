#pragma once

#include "storage/formats/text/cell_rules.h"
#include "storage/formats/text/dialect.h"

// Sentences for warnings that name the option which a file seems to need. They never change how it is read, and are
// empty if nothing suggests itself.

namespace osmia::engine {

/// For text that is no value of `type`.
std::string adviseOnCell(std::string_view text, std::string_view column, const Type& type, bool isFirstRow,
                         TextFamily family);

/// For a number with a decimal comma or with separators between its thousands.
std::string adviseOnNumber(std::string_view text, TextFamily family);

std::string adviseOnNullWord(std::string_view word, TextFamily family);
std::string adviseOnHeader(TextFamily family);

/// For a line that another common separator would cut into more cells than `cellCount`.
std::string adviseOnSeparator(std::string_view line, size_t cellCount, const Dialect& dialect, TextFamily family);

/// For a line with another number of cells than the table has columns.
std::string adviseOnShape(std::string_view line, size_t cellCount, size_t columnCount, bool isFirstRow,
                          const Dialect& dialect, TextFamily family);

}  // namespace osmia::engine
