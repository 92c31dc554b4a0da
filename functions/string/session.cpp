#include <pwd.h>
#include <unistd.h>

#include <random>

#include "core/runtime/guest.h"
#include "functions/registry/plain_scalar.h"

// Strings that come from the session and the machine, not from arguments.

namespace osmia::engine {
namespace {

std::string userName(const StatementContext& context) {
  if (context.guest() != nullptr) return context.guest()->name();
  passwd entry{};
  passwd* found = nullptr;
  char strings[4096];
  getpwuid_r(geteuid(), &entry, strings, sizeof(strings), &found);
  return found != nullptr ? found->pw_name : std::to_string(geteuid());
}

class UuidKernel final : public Kernel {
 public:
  UuidKernel() {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device(), device(), device()};
    random_.seed(seed);
  }

  VectorPtr apply(const Arguments& arguments) override {
    VectorBuilder result(TypeKind::String, arguments.rowCount);
    for (size_t row = 0; row < arguments.rowCount; ++row) {
      char text[] = "xxxxxxxx-xxxx-4xxx-vxxx-xxxxxxxxxxxx";
      UInt128 bits = UInt128{random_()} << 64 | random_();
      for (char& c : text) {
        if (c != 'x' && c != 'v') continue;
        c = c == 'x' ? "0123456789abcdef"[bits & 15] : "89ab"[bits & 3];
        bits >>= 4;
      }
      result.appendString(text);
    }
    return result.finish();
  }

 private:
  std::mt19937_64 random_;
};

ExprPtr bindUuid(CallSite& site) {
  return site.call(TypeKind::String, [] { return std::make_unique<UuidKernel>(); }, {.deterministic = false});
}

}  // namespace

void registerSessionFunctions(FunctionRegistry& registry) {
  registry.addScalar({.name = "current_database",
                      .aliases = {"current_schema"},
                      .summary = "The database that USE has chosen.",
                      .examples = {{"current_database()", "default"}}},
                     {}, [](CallSite& site) { return Expr::literal(Value::string(site.context().currentDatabase())); });
  registry.addScalar({.name = "current_catalog",
                      .summary = "Always spark_catalog, the name that Spark gives its own catalog.",
                      .examples = {{"current_catalog()", "spark_catalog"}}},
                     {}, [](CallSite&) { return Expr::literal(Value::string("spark_catalog")); });
  registry.addScalar({.name = "current_user",
                      .aliases = {"user", "session_user", "logged_in_user"},
                      .summary = "The user who runs the program, or who has logged in to the server.",
                      .examples = {{"length(current_user()) > 0", "true"}}},
                     {}, [](CallSite& site) { return Expr::literal(Value::string(userName(site.context()))); });
  registry.addScalar(
      {.name = "version", .summary = "The version of Osmia.", .examples = {{"version() LIKE '%.%.%'", "true"}}}, {},
      [](CallSite&) { return Expr::literal(Value::string(OSMIA_VERSION)); });
  registry.addScalar({.name = "uuid",
                      .summary = "A random UUID of version 4, new for each row.",
                      .examples = {{"length(uuid())", "36"}}},
                     {}, bindUuid);
}

}  // namespace osmia::engine
