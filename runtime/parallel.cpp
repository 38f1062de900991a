#include "modelc/runtime/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <exception>
#include <map>
#include <mutex>

// They exist under ThreadSanitizer, which cannot see how oneTBB hands work from one thread to another.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] void __tsan_acquire(void* address);
extern "C" [[gnu::weak]] void __tsan_release(void* address);
// NOLINTEND(readability-identifier-naming)

namespace modelc::runtime {
namespace {

/// Tells the sanitizer that what comes before a `Give` happens before what follows a `Take`.
struct Handover {
  void Give() {
    if (__tsan_release != nullptr) __tsan_release(this);
  }
  void Take() {
    if (__tsan_acquire != nullptr) __tsan_acquire(this);
  }
};

/// Set before `main`, since it does not reach the threads that a program has started by then.
const tbb::global_control kStackSize(tbb::global_control::thread_stack_size, kWorkersStackBytes);

/// Engines that ask for as many threads share them. The arenas outlive every engine, static ones too.
tbb::task_arena& ArenaOf(int threads) {
  static std::mutex mutex;
  static auto& arenas = *new std::map<int, tbb::task_arena>;
  const std::scoped_lock lock(mutex);
  return arenas.try_emplace(threads, threads).first->second;
}

}  // namespace

int CountThreads(int threads) {
  if (threads == 1) return 1;
  static const int kCores = tbb::info::default_concurrency();
  return threads > 0 ? std::min(threads, kCores) : kCores;
}

void RunTasks(int threads, std::int64_t count, const std::function<void(std::int64_t)>& task) {
  if (count <= 1 || CountThreads(threads) == 1) {
    for (std::int64_t number = 0; number < count; ++number) task(number);
    return;
  }
  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<std::int64_t> first_failed = count;
  std::atomic<int> flags = std::fetestexcept(FE_ALL_EXCEPT);
  Handover start;
  Handover finish;
  const auto run = [&](const tbb::blocked_range<std::int64_t>& range) {
    start.Take();
    std::feclearexcept(FE_ALL_EXCEPT);
    for (std::int64_t number = range.begin(); number < range.end() && number < first_failed; ++number) {
      try {
        task(number);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (number > first_failed) continue;
        first_failed = number;
        failure = std::current_exception();
      }
    }
    flags |= std::fetestexcept(FE_ALL_EXCEPT);
    finish.Give();
  };
  start.Give();
  ArenaOf(CountThreads(threads)).execute([&] {
    // A thread that waits must not take up a task of an outer loop in the middle of its own.
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, count), run); });
  });
  finish.Take();
  std::feraiseexcept(flags);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace modelc::runtime
