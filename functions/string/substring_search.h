#pragma once

#include <string_view>

#include "functions/registry/call_site.h"

namespace osmia::engine {

/// The rows of a vector of strings, in any encoding, that contain a needle. Where strings lie back to back, as they do
/// when they come from storage, one search runs across all of them.
Selection selectContaining(const Vector& texts, std::string_view needle);

/// Keeps the rows whose text passes a test, without a branch on its outcome.
template <typename Test>
Selection keepRows(Selection rows, const Vector& texts, const Test& test) {
  const Reader<StringRef> reader(texts);
  size_t kept = 0;
  for (const uint32_t row : rows) {
    rows[kept] = row;
    kept += test(reader[row].view()) ? 1 : 0;
  }
  rows.resize(kept);
  return rows;
}

/// Gives the rows of a vector of strings for which a predicate is true. Each thread has its own copy.
using TextSelector = std::function<Selection(const Vector& texts)>;

/// A call of a predicate whose arguments after the first are constants that the selector knows.
ExprPtr callSelecting(const CallSite& site, TextSelector selector);

}  // namespace osmia::engine
