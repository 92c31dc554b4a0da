#pragma once

#include <gtest/gtest.h>

#include "api/session/script_runner.h"
#include "tests/support/sql_test.h"
#include "tests/support/test_context.h"
#include "tests/warehouse/faulty_file_system.h"

namespace osmia::engine {

using osmia::testing::Lines;

/// What a process that opens a warehouse has. In its SQL, `${root}` is the folder that holds the warehouse.
class Process {
 public:
  Process(FileSystem& files, const std::string& root, const std::string& warehouse = "warehouse")
      : session_(std::make_shared<Session>(
            std::make_shared<SharedState>(DatabaseOptions{.warehouse = root + "/" + warehouse, .threads = 1}, files))) {
    session_->set("hivevar:root", root);
  }

  Result start(const std::string& sql) const { return ScriptRunner(session_).runForLastResult(sql); }
  Lines query(const std::string& sql) const { return osmia::testing::linesOf(start(sql)); }
  void onNotice(NoticeHandler handler) const { session_->onNotice = std::move(handler); }
  void cancel() const { ++session_->cancellations; }

  /// Empty if there is no error.
  std::string errorOf(const std::string& sql) const {
    try {
      query(sql);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

 private:
  std::shared_ptr<Session> session_;
};

class ScratchWarehouse : public ::testing::Test {
 protected:
  const std::string& root() const { return folder_.path(); }
  std::string write(const std::string& name, std::string_view bytes) const { return folder_.write(name, bytes); }
  DiskImage image() const { return FaultyFileSystem(root()).afterCrash(Survivors::Everything); }
  std::vector<FileInfo> segments() const { return FileSystem::local().list(root() + "/warehouse/segments"); }

  Process open() const { return {FileSystem::local(), root()}; }
  /// In a process of its own.
  Lines run(const std::string& sql) const { return open().query(sql); }

 private:
  ScratchFolder folder_;
};

inline ::testing::AssertionResult mentions(const std::string& message, const std::string& part) {
  if (message.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "`" << message << "` lacks `" << part << "`";
}

}  // namespace osmia::engine
