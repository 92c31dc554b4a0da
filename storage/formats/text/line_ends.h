#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/base/buffer.h"
#include "storage/formats/text/dialect.h"

// Each function takes whole lines, which end with LF, CRLF or CR.

namespace osmia::engine {

/// The positions, in order, of the CRs that are a part of a value: those in the quoted cells of a row that ends with
/// a bare LF. In any other row they come of how the file was saved, as its end does.
std::vector<size_t> findQuotedReturns(std::string_view lines, const Dialect& dialect);

/// The position of the first line end that a reader who knows only `declared` would take for text. LF and CRLF pass
/// for each other, and so do the CRs at `kept`.
std::optional<size_t> findUndeclaredLineEnd(std::string_view lines, std::string_view declared,
                                            std::span<const size_t> kept);

/// Turns CRLF and lone CR into LF, in place, but for the CRs at `kept`.
void normalizeLineEnds(Buffer& text, std::span<const size_t> kept);

}  // namespace osmia::engine
