#pragma once

#include "core/runtime/statement_context.h"

namespace osmia::engine {

/// The context of a new statement. Its files() take paths of every store as well as those of `resources.files`, and
/// cost nothing until a remote one is used.
std::shared_ptr<StatementContext> makeContextWithStores(Resources resources, Settings settings,
                                                        std::string currentDatabase);

}  // namespace osmia::engine
