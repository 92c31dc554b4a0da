#include "functions/registry/function_registry.h"

namespace osmia::engine {

#define OSMIA_FUNCTIONS(family, registerFunctions) void registerFunctions(FunctionRegistry& registry);
#include "functions/built_in.inc"
#undef OSMIA_FUNCTIONS

const FunctionRegistry& FunctionRegistry::builtIn() {
  // Never destroyed: freeing it would only slow every exit.
  static const FunctionRegistry* const kRegistry = [] {
    auto* registry = new FunctionRegistry();
#define OSMIA_FUNCTIONS(family, registerFunctions) \
  registry->beginFamily(family);                   \
  registerFunctions(*registry);
#include "functions/built_in.inc"
    return registry;
  }();
  return *kRegistry;
}

}  // namespace osmia::engine
