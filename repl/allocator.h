#pragma once

#include <thread>

namespace osmia::repl {

/// Keeps a process with many busy threads within its memory limit, for as long as the thread that it returns lives.
///
/// The engine bounds what it holds, but the allocator keeps as much again of what has been freed, to spare the page
/// faults of using it again. So while the process is near the limit, freed memory goes back to the system at once.
std::jthread watchResidentMemory(size_t limit);

}  // namespace osmia::repl
