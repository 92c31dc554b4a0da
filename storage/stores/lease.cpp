#include "storage/stores/lease.h"

#include <ctime>

#include "core/io/file_operations.h"

namespace osmia::engine {
namespace {

constexpr std::chrono::nanoseconds kLeaseRenewal = std::chrono::seconds(5);
constexpr std::chrono::nanoseconds kLeaseLapse = std::chrono::seconds(25);
constexpr std::chrono::nanoseconds kLeaseExpiry = std::chrono::seconds(30);

/// Unlike the steady clock, it runs on while the machine sleeps.
std::chrono::nanoseconds timeSinceBoot() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

bool hasExpired(const FileStamp& stamp) { return stamp.now - stamp.modified > kLeaseExpiry.count(); }

bool isOwnedBy(RemoteStore& store, const std::string& path, const std::string& owner) {
  std::string found(owner.size(), '\0');
  const std::optional<FileVersion> version = store.readRange(path, 0, found);
  return version && version->size == owner.size() && found == owner;
}

/// Of two who find a lease expired, the slower must not delete the new one of the faster. So breaking it takes a lease
/// too, under which they look again.
bool breakExpiredLease(RemoteStore& store, const std::string& path) {
  const std::unique_ptr<Lease> turn = Lease::tryTake(store, path + "-break");
  if (!turn) return false;
  const std::optional<FileStamp> stamp = store.stampOf(path);
  if (stamp && !hasExpired(*stamp)) return false;
  if (stamp) store.removeFileOnce(path);
  return true;
}

}  // namespace

std::unique_ptr<Lease> Lease::tryTake(RemoteStore& store, const std::string& path) {
  const std::optional<FileStamp> held = store.stampOf(path);
  if (held && !(hasExpired(*held) && breakExpiredLease(store, path))) return nullptr;
  const std::string owner = randomFileName();
  const std::chrono::nanoseconds takenAt = timeSinceBoot();
  // Only the file can say who has won: a create whose answer was lost is repeated, and then fails against itself.
  store.createIfAbsent(path, owner);
  return isOwnedBy(store, path, owner) ? std::make_unique<Lease>(store, path, owner, takenAt) : nullptr;
}

Lease::Lease(RemoteStore& store, std::string path, std::string owner, std::chrono::nanoseconds takenAt)
    : store_(store), path_(std::move(path)), owner_(std::move(owner)), renewedAt_(takenAt), renewer_([this] {
        renewUntilReleased();
      }) {
  store_.addLease(*this);
}

Lease::~Lease() {
  {
    const std::lock_guard lock(mutex_);
    isReleased_ = true;
  }
  released_.notify_one();
  renewer_.join();
  store_.removeLease(*this);
  constexpr int kMostAttempts = 3;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    try {
      if ((attempt == 0 || isOwnedBy(store_, path_, owner_)) && !hasLapsed()) store_.removeFileOnce(path_);
      return;
    } catch (const SqlError&) {
      // If all attempts fail, it expires.
    }
  }
}

bool Lease::hasLapsed() const { return timeSinceBoot() - renewedAt_.load() > kLeaseLapse; }

void Lease::renewUntilReleased() {
  while (true) {
    {
      std::unique_lock lock(mutex_);
      if (released_.wait_for(lock, kLeaseRenewal, [&] { return isReleased_; })) return;
    }
    try {
      const std::chrono::nanoseconds begun = timeSinceBoot();
      const std::optional<FileStamp> stamp = store_.stampOf(path_);
      if (hasLapsed() || !stamp || !isOwnedBy(store_, path_, owner_)) {
        renewedAt_ = begun - kLeaseExpiry;
        return;
      }
      store_.touch(path_, owner_, *stamp);
      if (!hasLapsed()) renewedAt_ = begun;
    } catch (const std::exception&) {
      // There is time for more attempts. If they all fail, the owner's next change does.
    }
  }
}

}  // namespace osmia::engine
