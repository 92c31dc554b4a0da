#pragma once

#include <cstdlib>
#include <filesystem>

#include "core/io/file_system.h"
#include "core/runtime/memory_budget.h"
#include "core/runtime/statement_context.h"
#include "core/runtime/thread_pool.h"

namespace osmia::engine {

/// What code below the API needs to run outside a database.
struct TestContext {
  explicit TestContext(Settings settings = {{"spark.sql.session.timeZone", "UTC"}})
      : statement({FileSystem::local(), memory, threads}, std::move(settings), "default") {}

  MemoryBudget memory;
  ThreadPools threads;
  StatementContext statement;
};

/// An empty folder that is removed with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "osmia-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }

  /// Writes a file, with any folders above it, and returns its path.
  std::string write(const std::string& name, std::string_view bytes) const {
    const std::filesystem::path file = path_ + "/" + name;
    std::filesystem::create_directories(file.parent_path());
    FileSystem::local().create(file)->append(bytes);
    return file;
  }

 private:
  std::string path_;
};

}  // namespace osmia::engine
