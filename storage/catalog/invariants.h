#pragma once

#include "storage/catalog/catalog.h"

namespace osmia::engine {

/// Asserts, if debug checks are on, what every catalog relies on in the tables that a statement commits:
///
/// 1. Columns have distinct names, ignoring case. Those of a stored table have distinct ids below nextColumnId.
/// 2. `shownOrder` is empty, or has each position once.
/// 3. A partition has a value of the right type for each partition column.
/// 4. Only a stored table has pieces, and it has no location. A piece has no more deleted rows than rows.
void checkInvariants(const CatalogChanges& changes);

}  // namespace osmia::engine
