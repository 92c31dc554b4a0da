#include "storage/mysql/client_library.h"

#include <dlfcn.h>

#include "core/base/error.h"

namespace osmia::engine {

void* ClientLibrary::find(const char* symbol) {
  void* library = dlopen("libmariadb.so.3", RTLD_NOW | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, symbol);
  if (function == nullptr) {
    throw SqlError("a jdbc table needs MariaDB's client library: {}", dlerror())
        .withHint("Install the package libmariadb3, or on Red Hat mariadb-connector-c.");
  }
  return function;
}

const ClientLibrary& ClientLibrary::get() {
  static const ClientLibrary kLibrary = [] {
    const ClientLibrary library;
    if (library.startLibrary(0, nullptr, nullptr) != 0) throw SqlError("MariaDB's client library failed to start");
    return library;
  }();
  return kLibrary;
}

void ClientLibrary::set(MYSQL* session, mysql_option option, const void* value) const {
  if (setOption(session, option, value) != 0)
    throw SqlError("MariaDB's client library refuses its option {}", static_cast<int>(option));
}

}  // namespace osmia::engine
