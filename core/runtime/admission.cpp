#include "core/runtime/admission.h"

#include <algorithm>

namespace osmia::engine {

bool Admission::Ticket::isStalled() {
  const auto now = std::chrono::steady_clock::now();
  if (hasProgressed_.exchange(false)) lastSeenProgressing_ = now;
  return now - lastSeenProgressing_ > std::chrono::seconds(1);
}

bool Admission::tryAdmit(Ticket& ticket, size_t most, bool joinsQueue) {
  const std::lock_guard lock(mutex_);
  if (ticket.isAdmitted()) return true;

  const auto place = std::ranges::find(queue_, &ticket);
  const bool isQueued = place != queue_.end();
  size_t ahead = place - queue_.begin();
  for (Ticket* other : admitted_) ahead += other->isStalled() ? 0 : 1;
  if (ahead >= most) {
    if (joinsQueue && !isQueued) queue_.push_back(&ticket);
    return false;
  }

  if (isQueued) queue_.erase(place);
  admitted_.push_back(&ticket);
  ticket.noteProgress();
  ticket.isAdmitted_ = true;
  return true;
}

size_t Admission::countSeniors(const Ticket& ticket) {
  const std::lock_guard lock(mutex_);
  return std::count_if(admitted_.begin(), std::ranges::find(admitted_, &ticket),
                       [](Ticket* earlier) { return !earlier->isStalled(); });
}

void Admission::leave(Ticket& ticket) {
  const std::lock_guard lock(mutex_);
  std::erase(admitted_, &ticket);
  std::erase(queue_, &ticket);
  ticket.isAdmitted_ = false;
}

}  // namespace osmia::engine
