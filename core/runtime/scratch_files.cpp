#include "core/runtime/scratch_files.h"

namespace osmia::engine {

ScratchFiles::Extent ScratchFiles::append(std::string_view bytes, FileSystem& files) {
  for (Stripe& stripe : stripes_) {
    if (const std::unique_lock lock(stripe.mutex, std::try_to_lock); lock) return stripe.append(bytes, files);
  }
  Stripe& anyStripe = stripes_[overflows_++ % stripes_.size()];
  const std::lock_guard lock(anyStripe.mutex);
  return anyStripe.append(bytes, files);
}

ScratchFiles::Extent ScratchFiles::Stripe::append(std::string_view bytes, FileSystem& files) {
  if (!file) file = files.createScratch();
  file->append(bytes);
  const Extent written{file.get(), size, bytes.size()};
  size += bytes.size();
  return written;
}

}  // namespace osmia::engine
