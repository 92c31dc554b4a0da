// What a guest may run. Every kind of statement has a rule here, so a new kind does not compile without one. Paths,
// scripts, Java's built-in functions and jdbc tables are refused where they are resolved, since a query can hold them.

#include "api/statements/statements.h"
#include "core/base/ascii.h"
#include "storage/table/paths.h"

namespace osmia::engine {
namespace {

template <typename Node, typename... Kinds>
concept OneOf = (std::same_as<Node, Kinds> || ...);

class GuestRules {
 public:
  explicit GuestRules(StatementScope& scope) : scope_(scope), context_(scope.context()) {}

  /// These change only the session, which guards its own settings. EXECUTE IMMEDIATE brings its statement here.
  template <OneOf<ast::Accepted, ast::QueryPtr, ast::Explain, ast::Show, ast::Use, ast::Set, ast::Reset, ast::Source,
                  ast::DeclareVariables, ast::SetVariables, ast::DropVariable, ast::ExecuteImmediate>
                Node>
  void operator()(const Node& /*harmless*/) const {}

  template <OneOf<ast::LoadData, ast::CreateDatabase, ast::AlterDatabase, ast::DropDatabase> Node>
  void operator()(const Node& /*change*/) const {
    context_.refuseIfReadOnly();
  }

  void operator()(const ast::Command& /*command*/) const { context_.refuseToGuest("run a command"); }
  void operator()(const ast::AddLibrary& /*add*/) const { context_.refuseToGuest("load a library"); }
  void operator()(const ast::AddResources& /*add*/) const { context_.refuseToGuest("add a jar, file or archive"); }

  void operator()(const ast::Insert& insert) const {
    for (const ast::Insert::Target& target : insert.targets) {
      checkMayChange(target.table && isTemporary(*target.table));
      checkOptions(target.directory);
    }
  }

  void operator()(const ast::ChangeRows& change) const { checkMayChange(isTemporary(change.table)); }
  void operator()(const ast::CreateView& create) const { checkMayChange(create.isTemporary); }
  void operator()(const ast::DropTable& drop) const { checkMayChange(isTemporary(drop.name) || isMissing(drop.name)); }
  void operator()(const ast::DropFunction& drop) const { checkMayChange(drop.isTemporary); }

  void operator()(const ast::CreateTable& create) const {
    checkMayChange(create.isTemporary);
    checkOptions(create.storage);
  }

  void operator()(const ast::AlterTable& alter) const {
    checkMayChange(isTemporary(alter.table));
    if (const auto* change = std::get_if<ast::ChangeStorage>(&alter.change)) checkOptions(change->set);
  }

  /// A further name for a class that Osmia has built in loads nothing.
  void operator()(const ast::CreateFunction& create) const {
    checkMayChange(create.isTemporary);
    const std::string& className = create.className.text;
    if (!create.library.empty() || !create.resources.empty() ||
        (!className.empty() && !scope_.functions().findClass(className))) {
      context_.refuseToGuest("load a class, jar or library; the owner can declare the function in the warehouse");
    }
  }

 private:
  bool isTemporary(const ast::QualifiedName& name) const { return scope_.addressOfRelation(name).isTemporary; }

  /// Tools drop a temporary table, if it exists, before they make it.
  bool isMissing(const ast::QualifiedName& name) const {
    const ObjectName object = scope_.addressOfRelation(name).objectName();
    return !scope_.catalog(false).findTable(object) && scope_.catalog(false).findView(object) == nullptr;
  }

  /// The files of a temporary table are guarded by StatementScope::folderAccess().
  void checkMayChange(bool isTemporary) const {
    if (!isTemporary) context_.refuseIfReadOnly();
  }

  /// Options are stored, and followed later as if the owner had declared them.
  void checkOptions(const ast::Storage& storage) const {
    for (const auto& [written, value] : storage.properties) {
      const std::string key = toLowerAscii(written);
      const bool isPath = key == "path" || key == "basepath" || key == "avro.schema.url" || key == "avroschemaurl";
      if (isPath && !(key.starts_with("avro") && value == "none")) resolvePath(value, false, context_);
      // In a Metastore these say what kind of table it is.
      if (key.starts_with("spark.sql.sources.") || key == "storage_handler")
        context_.refuseToGuest(fmt::format("set the property `{}`", written));
    }
  }

  StatementScope& scope_;
  const StatementContext& context_;
};

}  // namespace

void checkGuestMayRun(const ast::Statement& statement, StatementScope& scope) {
  std::visit(GuestRules(scope), statement.node);
}

}  // namespace osmia::engine
