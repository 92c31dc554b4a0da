#include "storage/folder/journal.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <thread>

#include "core/base/ascii.h"
#include "core/base/check.h"
#include "core/io/file_operations.h"
#include "core/io/path_text.h"

namespace osmia::engine {
namespace {

using namespace std::chrono_literals;

/// Null if the folder is missing or cannot be locked. Osmia holds it exclusively only for an instant, so a lock that
/// lasts is another program's, as with `flock FOLDER osmia ...`. That keeps others from clearing the journal as well
/// as a pin does.
std::unique_ptr<FileLock> takePin(FileSystem& files, const std::string& root) {
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  try {
    do {
      if (std::unique_ptr<FileLock> pin = files.tryLock(root, LockMode::Shared)) return pin;
      std::this_thread::sleep_for(200us);
    } while (std::chrono::steady_clock::now() < deadline);
  } catch (const SqlError&) {
    // Nobody clears a journal without that lock either.
  }
  return nullptr;
}

/// From the clock, so that numbers do not start again once the journal has been cleared under a statement.
uint64_t numberAfter(uint64_t last) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::max<uint64_t>(last + 1, std::chrono::duration_cast<std::chrono::microseconds>(now).count());
}

std::string stagingPrefix(std::string_view id) { return fmt::format("{}-new-{}-", kOwnPrefix, id); }

}  // namespace

Journal::Journal(FileSystem& files, std::string root, bool isForWriting)
    : files_(files), root_(std::move(root)), folder_(pathUnder(root_, kFolderName)) {
  if (isForWriting) {
    createRoot();
  } else if (files_.info(root_)) {
    pin_ = takePin(files_, root_);
  } else {
    wasMissing_ = true;
    return;
  }
  moveToPresent();
}

void Journal::moveToPresent() {
  later_.clear();
  unfinished_.reset();
  const std::map<uint64_t, bool> intents = listIntents();
  if (intents.empty()) return;
  const auto [last, isDone] = *intents.rbegin();
  lastBefore_ = last;
  if (!isDone) unfinished_ = read(last);
}

Journal::~Journal() {
  drafts_.clear();
  pin_ = nullptr;
  try {
    if (isRemotePath(root_)) {
      if (hasCommitted_) clearOldRecords();
    } else if (files_.info(folder_) && files_.mayChange(folder_)) {
      clear();
    }
  } catch (const SqlError&) {
    // The statement's outcome stands. What is left is hidden, and a later statement clears it away.
  }
}

/// A statement that fails removes the root that it created, so look again once the pin is held.
void Journal::createRoot() {
  if (isRemotePath(root_)) {
    pin_ = takePin(files_, root_);  // It always succeeds, and keeps nobody away.
    return;
  }
  do {
    const std::string existing = nearestExistingFolder(files_, root_);
    if (!files_.info(existing).value_or(FileInfo{.isDirectory = true}).isDirectory)
      throw SqlError("cannot write to `{}`, which is a file and not a folder", existing);
    for (std::string folder = root_; folder != existing; folder = parentOf(folder)) createdFolders_.push_back(folder);
    createLastingFolders(files_, root_);
    pin_ = takePin(files_, root_);
  } while (!files_.info(root_));
}

std::string Journal::recordPath(uint64_t number, std::string_view ending) const {
  return fmt::format("{}/{}.{}", folder_, number, ending);
}

std::map<uint64_t, bool> Journal::listIntents() const {
  std::map<uint64_t, bool> intents;
  for (const FileInfo& record : files_.list(folder_)) {
    const std::string_view name = lastNameOf(record.path);
    if (record.isDirectory) continue;
    uint64_t number = 0;
    const std::string_view ending(std::from_chars(name.begin(), name.end(), number).ptr, name.end());
    if (ending == ".intent") intents.try_emplace(number, false);
    if (ending == ".done") intents[number] = true;
  }
  return intents;
}

std::optional<Intent> Journal::read(uint64_t number) const {
  const std::unique_ptr<File> file = files_.tryOpen(recordPath(number, "intent"));
  if (!file) return std::nullopt;
  Intent intent = decodeIntent(*file, root_);
  for (const std::vector<FileInfo>* changed : {&intent.added, &intent.removed}) {
    for (const FileInfo& each : *changed) {
      for (const std::string* path : {&each.path, &each.pathBeforeAdded, &each.pathAfterReplaced}) {
        if (!path->empty()) files_.checkReference(root_, *path);
      }
    }
  }
  return intent;
}

bool Journal::refresh() {
  const size_t known = later_.size();
  for (const auto& [number, isDone] : listIntents()) {
    if (number <= lastBefore_ || later_.contains(number)) continue;
    if (std::optional<Intent> intent = read(number)) later_.emplace(number, std::move(*intent));
  }
  return later_.size() > known;
}

void Journal::openForWriting(const Waiter& waiter) {
  if (!pin_) createRoot();
  if (!files_.info(folder_)) {
    files_.createDirectories(folder_);
    copyPermissions(root_, folder_);  // Whoever may write to the root must be able to use its journal.
  }
  files_.syncDirectory(root_);
  if (unfinished_) lockForCommit(waiter);
}

std::string Journal::stagingPath(const std::string& id, const std::string& folder) {
  Draft& draft = drafts_[id];
  const bool isNewFolder = draft.folders.insert(folder).second;
  // A store's file cannot grow once it is complete, so there it is written anew.
  const bool isNewFile = !draft.file || (isNewFolder && isRemotePath(root_));
  if (isNewFile) {
    draft.file = files_.create(fmt::format("{}/{}.draft", folder_, id));
    files_.syncDirectory(folder_);
  }
  if (isNewFolder) {
    const std::set<std::string> unrecorded = isNewFile ? draft.folders : std::set{folder};
    for (const std::string& each : unrecorded)
      draft.file->append(std::string(isAtOrUnder(each, root_) ? pathBelow(root_, each) : each) + '\0');
    draft.file->sync();
  }
  return pathUnder(folder, stagingPrefix(id) + std::to_string(draft.fileCount++));
}

void Journal::abandon(const std::string& id) {
  if (const auto draft = drafts_.extract(id); draft && draft.mapped().file)
    deleteStagedFiles(draft.mapped().file->path());
}

void Journal::deleteStagedFiles(const std::string& draftPath) {
  const std::unique_ptr<File> draft = files_.tryOpen(draftPath);
  if (!draft) return;
  const std::string_view name = lastNameOf(draftPath);
  const std::string prefix = stagingPrefix(name.substr(0, name.find('.')));
  const Buffer contents = draft->readAll();
  std::vector<std::string_view> folders = splitText(contents.view(), '\0');
  folders.pop_back();  // Nothing was staged for an entry that lacks its end.
  for (const std::string_view stored : folders) {
    const std::string folder =
        stored.starts_with('/') || isRemotePath(stored) ? std::string(stored) : pathUnder(root_, stored);
    bool hasChanged = false;
    for (const FileInfo& entry : files_.list(folder)) {
      if (!lastNameOf(entry.path).starts_with(prefix)) continue;
      files_.remove(entry.path);
      hasChanged = true;
    }
    if (hasChanged) files_.syncDirectory(folder);
  }
  files_.remove(draftPath);
}

std::unique_ptr<FileLock> Journal::lockForCommit(const Waiter& waiter) {
  std::unique_ptr<FileLock> lock;
  waiter.waitFor(fmt::format("another statement that writes to `{}`", root_), [&] {
    lock = files_.tryLock(folder_, LockMode::Exclusive);
    if (!lock && isRemotePath(root_)) std::this_thread::sleep_for(50ms);  // Each try is a request.
    return lock != nullptr;
  });
  finishUnfinished();
  return lock;
}

void Journal::finishUnfinished() {
  for (const auto& [number, isDone] : listIntents()) {
    const std::optional<Intent> intent = isDone ? std::nullopt : read(number);
    if (intent) finish(number, *intent);
  }
}

void Journal::finish(uint64_t number, const Intent& intent) {
  files_.syncDirectory(folder_);  // No change may outlast its intent in a power cut.
  carryOut(intent, files_);
  const std::unique_ptr<File> done = files_.create(recordPath(number, "done"));
  if (isRemotePath(root_)) done->sync();
  files_.syncDirectory(folder_);
}

void Journal::commit(const std::string& id, const Intent& intent) {
  const std::map<uint64_t, bool> intents = listIntents();
  OSMIA_CHECK(intents.empty() || intents.rbegin()->second);
  const uint64_t number = numberAfter(std::max(lastBefore_, intents.empty() ? 0 : intents.rbegin()->first));
  const std::unique_ptr<File> next = files_.create(fmt::format("{}/{}.next", folder_, id));
  next->append(encodeIntent(intent, root_));
  next->sync();

  // From here on the staged files may be committed, even if a step fails, so they are never abandoned.
  const auto draft = drafts_.extract(id);
  try {
    files_.rename(next->path(), recordPath(number, "intent"));
  } catch (const SqlError& error) {
    if (!isRemotePath(root_)) throw;
    throw error.withHint("The store may have made that last step, and then the write is committed. Look at the rows.");
  }
  createdFolders_.clear();
  hasCommitted_ = true;
  try {
    finish(number, intent);
    if (draft) files_.remove(draft.mapped().file->path());
  } catch (const SqlError& error) {
    throw error.withHint("The write is committed all the same: Osmia reads its rows, and finishes it when it can.");
  }
}

/// The ages are measured by the store's own clock, against its newest record.
void Journal::clearOldRecords() {
  constexpr std::chrono::nanoseconds kLifeOfIntent = 1h;
  constexpr std::chrono::nanoseconds kLifeOfDraft = 7 * 24h;
  const std::map<uint64_t, bool> intents = listIntents();
  const std::optional<Intent> last = intents.empty() ? std::nullopt : read(intents.rbegin()->first);
  std::set<std::string, std::greater<>> emptiedFolders;
  if (last) emptiedFolders.insert(last->emptiedFolders.begin(), last->emptiedFolders.end());
  const bool isTableGone = emptiedFolders.contains(root_);

  const std::vector<FileInfo> records = files_.list(folder_);
  if (records.empty()) return;
  const int64_t now = std::ranges::max(records, {}, &FileInfo::modified).modified;
  for (const FileInfo& record : records) {
    const std::chrono::nanoseconds age(now - record.modified);
    if (record.path.ends_with(".done") && (age > kLifeOfIntent || isTableGone)) {
      files_.remove(record.path.substr(0, record.path.rfind('.')) + ".intent");
      files_.remove(record.path);
    }
    if (record.path.ends_with(".draft") && age > kLifeOfDraft) deleteStagedFiles(record.path);
    if (record.path.ends_with(".next") && age > kLifeOfDraft) files_.remove(record.path);
  }
  if (isTableGone) files_.removeIfEmpty(folder_);
  for (const std::string& folder : emptiedFolders) files_.removeIfEmpty(folder);
}

void Journal::clear() {
  std::vector<FileInfo> records;
  std::map<uint64_t, bool> intents;
  std::unique_ptr<FileLock> commitLock;
  {
    const std::unique_ptr<FileLock> alone = files_.tryLock(root_, LockMode::Exclusive);
    if (!alone || !(commitLock = files_.tryLock(folder_, LockMode::Exclusive))) return;
    records = files_.list(folder_);
    intents = listIntents();
  }
  // A statement that begins now may need the last intent only while that is unfinished, and never a retired file.
  finishUnfinished();
  std::set<std::string, std::greater<>> emptiedFolders(createdFolders_.begin(), createdFolders_.end());
  for (const auto& [number, isDone] : intents) {
    if (const std::optional<Intent> intent = read(number)) {
      deleteRetiredFiles(*intent, files_);
      emptiedFolders.insert(intent->emptiedFolders.begin(), intent->emptiedFolders.end());
    }
    files_.remove(recordPath(number, "intent"));
    files_.remove(recordPath(number, "done"));
  }
  for (const FileInfo& record : records) {
    if (record.path.ends_with(".draft")) deleteStagedFiles(record.path);
    if (record.path.ends_with(".next")) files_.remove(record.path);
  }
  // Folders go only while no writer is about to use them, and the deepest first.
  const std::unique_ptr<FileLock> alone = files_.tryLock(root_, LockMode::Exclusive);
  if (!alone) return;
  files_.removeIfEmpty(folder_);
  for (const std::string& folder : emptiedFolders) files_.removeIfEmpty(folder);
}

}  // namespace osmia::engine
