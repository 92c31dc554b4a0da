#pragma once

#include "core/runtime/statement_context.h"
#include "core/scan/morsel.h"

namespace osmia::engine {

/// The same morsels, of which the next few are fetched from their store on other threads while earlier ones are read.
std::unique_ptr<MorselSource> readAhead(std::unique_ptr<MorselSource> source, const StatementContext& context);

}  // namespace osmia::engine
