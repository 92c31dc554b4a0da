#include "storage/formats/synced_input.h"

#include <algorithm>

#include "core/base/error.h"

namespace osmia::engine {
namespace {

constexpr uint64_t kSyncedReadSize = uint64_t{256} << 10;

}  // namespace

std::string_view SyncedInput::peek(size_t size) {
  const uint64_t left = atEnd() ? 0 : fileSize_ - position_;
  size = std::min<uint64_t>(size, left);
  if (ahead_.size() < size) {
    const uint64_t likely = likelyEnd_ > position_ ? likelyEnd_ - position_ : 0;
    Buffer window(std::max<uint64_t>(size, std::min({kSyncedReadSize, likely, left})));
    const size_t kept = ahead_.copy(window.data(), ahead_.size());
    file_.read(position_ + kept, window.size() - kept, window.data() + kept);
    window_ = std::move(window);
    ahead_ = window_.view();
  }
  return ahead_.substr(0, size);
}

std::string_view SyncedInput::take(uint64_t size) {
  if (size > 0 && (atEnd() || size > fileSize_ - position_)) throw SqlError("it is cut short, or still being written");
  const std::string_view bytes = peek(size);
  ahead_.remove_prefix(size);
  position_ += size;
  return bytes;
}

bool SyncedInput::seekTo(std::string_view marker, uint64_t end) {
  while (position_ < end && !atEnd()) {
    // A marker that starts in the last byte of a step reaches beyond it.
    const uint64_t step = std::min(kSyncedReadSize, end - position_);
    const std::string_view bytes = peek(step + marker.size() - 1);
    const size_t found = bytes.find(marker);
    take(std::min<uint64_t>({found, step, bytes.size()}));
    if (found != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace osmia::engine
