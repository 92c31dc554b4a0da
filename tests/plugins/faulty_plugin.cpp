// Built three ways, each a library that the engine must refuse.

#include <osmia/plugin.h>

#if defined(FAULT_FUTURE_VERSION)
uint32_t osmiaPluginVersion() { return OSMIA_PLUGIN_VERSION + 1; }
#elif defined(FAULT_THROWS)
OSMIA_PLUGIN(plugin) {
  plugin.addFunction(osmia::scalar({.name = "half_done"}, [] { return 1; }));
  throw std::runtime_error("the licence file is missing");
}
#endif
