#pragma once

// An allocator keeps what has been freed for the thread that had allocated it, where the next statement may not be able
// to use it. That is fast while memory is plentiful. After a shortage, each thread gives its part back to the system.

namespace osmia::engine {

void noteMemoryShortage();
/// Costs nothing unless there has been a shortage since this thread last called it.
void returnFreedMemoryAfterShortage();

}  // namespace osmia::engine
