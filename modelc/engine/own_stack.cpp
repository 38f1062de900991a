#include "modelc/engine/own_stack.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <exception>
#include <new>

// AddressSanitizer must be told which stack is in use, to clear the frames that an exception leaves. Without it these
// are null.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** frames, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* frames, const void** old_bottom, std::size_t* old_size);
}
// NOLINTEND(readability-identifier-naming)

namespace modelc::detail {
namespace {

struct Job {
  const std::function<void()>& work;
  std::exception_ptr failure;
  volatile bool started = false;
  void* frames = nullptr;  ///< The sanitizer's, which serve both stacks.
};

thread_local Job* starting = nullptr;

void Start() {
  Job& job = *starting;
  job.started = true;
  const void* outer_stack = nullptr;
  std::size_t outer_bytes = 0;
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(job.frames, &outer_stack, &outer_bytes);
  try {
    job.work();
  } catch (...) {
    job.failure = std::current_exception();
  }
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(&job.frames, outer_stack, outer_bytes);
}

}  // namespace

void RunWithStack(std::size_t bytes, const std::function<void()>& work) {
  constexpr std::size_t kGuard = 1 << 16;
  void* const stack =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw std::bad_alloc();
  mprotect(stack, kGuard, PROT_NONE);
  Job job{work, nullptr};
  ucontext_t outside{};
  ucontext_t inside{};
  getcontext(&inside);
  inside.uc_stack = {stack, 0, bytes};
  inside.uc_link = &outside;
  makecontext(&inside, Start, 0);
  starting = &job;
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(&job.frames, stack, bytes);
  // This is swapcontext, about which AddressSanitizer prints a warning in every program. It returns here twice.
  getcontext(&outside);
  if (!job.started) setcontext(&inside);
  if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(job.frames, nullptr, nullptr);
  starting = nullptr;
  munmap(stack, bytes);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace modelc::detail
