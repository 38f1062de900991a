#pragma once

#include <cstdint>
#include <functional>

namespace modelc::runtime {

/// Only the part that is used takes memory.
inline constexpr std::size_t kWorkersStackBytes = std::size_t{64} << 20U;

/// What `EngineOptions::threads` comes to: at most the cores that the process may use, and for zero all of them.
int CountThreads(int threads);

/// Calls `task` on each number below `count`, on up to `threads` threads. It behaves as the loop would: the caller gets
/// the exception of the first task that throws, and the floating-point flags that any has raised. Waking a thread takes
/// some 50 microseconds, so pass one for small jobs.
void RunTasks(int threads, std::int64_t count, const std::function<void(std::int64_t)>& task);

/// The same for a quick job on each number: `work(first, count)` gets long runs of them, whatever the threads.
template <typename Work>
void RunInPieces(int threads, std::int64_t count, const Work& work) {
  constexpr std::int64_t kPiece = 1 << 14;
  if (count <= kPiece) return work(0, count);
  RunTasks(count < 4 * kPiece ? 1 : threads, (count + kPiece - 1) / kPiece, [&](std::int64_t piece) {
    work(piece * kPiece, count - piece * kPiece < kPiece ? count - piece * kPiece : kPiece);
  });
}

}  // namespace modelc::runtime
