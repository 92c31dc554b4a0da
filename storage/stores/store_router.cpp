#include "storage/stores/store_router.h"

#include "core/io/path_text.h"
#include "storage/stores/http/url.h"
#include "storage/stores/store_error.h"
#include "storage/stores/store_kinds.h"

namespace osmia::engine {
namespace {

/// Passes each call to the store of its path. It and its statement's context refer to each other, so it owns that.
class StoreRouter final : public FileSystem {
 public:
  StoreRouter(const Resources& resources, Settings settings, std::string currentDatabase)
      : local_(resources.files),
        context_({*this, resources.memory, resources.threads, resources.isDryRun, resources.guest}, std::move(settings),
                 std::move(currentDatabase)) {}

  StatementContext& context() { return context_; }

  std::unique_ptr<File> tryOpen(const std::string& path) override { return storeOf(path).tryOpen(path); }
  std::unique_ptr<File> openListed(const FileInfo& file) override { return storeOf(file.path).openListed(file); }
  std::unique_ptr<File> create(const std::string& path) override { return storeOf(path).create(path); }
  std::unique_ptr<File> createLike(const std::string& path, const std::string& model,
                                   const std::function<Permissions(Permissions)>& narrow) override {
    return storeOf(path).createLike(path, model, narrow);
  }
  std::unique_ptr<File> createScratch() override { return local_.createScratch(); }
  std::optional<FileInfo> info(const std::string& path) override { return storeOf(path).info(path); }
  std::vector<FileInfo> list(const std::string& directory) override { return storeOf(directory).list(directory); }
  std::optional<FileDetails> details(const std::string& path) override { return storeOf(path).details(path); }
  std::vector<FileDetails> listDetails(const std::string& directory) override {
    return storeOf(directory).listDetails(directory);
  }
  void setPermissions(const std::string& path, Permissions permissions) override {
    storeOf(path).setPermissions(path, permissions);
  }
  void createDirectories(const std::string& path) override { storeOf(path).createDirectories(path); }
  void keepFolder(const std::string& path) override { storeOf(path).keepFolder(path); }

  void rename(const std::string& from, const std::string& to) override {
    FileSystem& store = storeOf(from);
    if (&store != &storeOf(to)) throw StoreAction{"rename", from}.error(fmt::format("`{}` is in another store", to));
    store.rename(from, to);
  }

  bool tryLink(const std::string& existing, const std::string& name) override {
    FileSystem& store = storeOf(existing);
    return &store == &storeOf(name) && store.tryLink(existing, name);
  }

  void remove(const std::string& path) override { storeOf(path).remove(path); }
  bool removeIfEmpty(const std::string& folder) override { return storeOf(folder).removeIfEmpty(folder); }
  bool mayChange(const std::string& folder) override { return storeOf(folder).mayChange(folder); }
  void syncDirectory(const std::string& path) override { storeOf(path).syncDirectory(path); }
  void checkReference(const std::string& folder, const std::string& path) override {
    local_.checkReference(folder, path);
  }
  std::unique_ptr<FileLock> tryLock(const std::string& path, LockMode mode) override {
    return storeOf(path).tryLock(path, mode);
  }

 private:
  FileSystem& storeOf(std::string_view path) {
    if (!isRemotePath(path)) return local_;
    const std::string_view scheme = path.substr(0, path.find(':'));
    const std::string_view authority = authorityOf(path);
    const StoreKind* kind = findStoreKind(scheme);
    // Only resolvePath gives the normal form. A path that has not been through it may hold keys, so it is not shown.
    if (kind == nullptr || kind->scheme != scheme || !HostAndPort::of(authority).isValid())
      throw SqlError("this path that starts with `{}:` cannot be used here", scheme);
    // A table may have been declared while the setting was not there.
    if (context_.setting("osmia.hdfs.root")) {
      throw StoreAction{"reach", path}
          .error("no path uses the network while osmia.hdfs.root is set")
          .withHint("RESET osmia.hdfs.root, or declare the table again.");
    }
    const std::lock_guard lock(mutex_);
    std::unique_ptr<RemoteStore>& store = stores_[{kind, std::string(authority)}];
    if (!store) store = kind->open(authority, context_);
    return *store;
  }

  FileSystem& local_;
  StatementContext context_;
  /// Guards stores_. Opening a store makes no request.
  std::mutex mutex_;
  std::map<std::pair<const StoreKind*, std::string>, std::unique_ptr<RemoteStore>> stores_;
};

}  // namespace

std::shared_ptr<StatementContext> makeContextWithStores(Resources resources, Settings settings,
                                                        std::string currentDatabase) {
  const auto router = std::make_shared<StoreRouter>(resources, std::move(settings), std::move(currentDatabase));
  return {router, &router->context()};
}

}  // namespace osmia::engine
