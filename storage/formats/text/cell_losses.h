#pragma once

#include "core/base/ascii.h"
#include "core/time/time_zone.h"
#include "core/vector/vector.h"
#include "storage/formats/text/split_rows.h"

// Whether a value holds all that its cell said. Zeros at the end of a fraction say nothing. In doubt, the answer is no.

namespace osmia::engine {

/// As in `007` and `-0`. This is all that a number in one of the forms of plain_cells.h can lose.
inline bool hasLeadingZero(const Cell& cell) {
  const uint32_t sign = cell.data[0] == '-' ? 1 : 0;
  if (cell.size <= sign || cell.data[sign] != '0') return false;
  return cell.size == sign + 1 ? sign == 1 : isDigit(cell.data[sign + 1]);
}

/// For a value that is neither NULL nor nested, and was read from `text`. It overwrites `scratch`.
bool keepsAllOf(std::string_view text, const Vector& values, size_t row, const TimeZone& zone, std::string& scratch);

}  // namespace osmia::engine
