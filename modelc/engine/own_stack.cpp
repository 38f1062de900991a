#include "modelc/engine/own_stack.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <exception>
#include <new>

namespace modelc::detail {
namespace {

struct Job {
  const std::function<void()>& work;
  std::exception_ptr failure;
};

thread_local Job* starting = nullptr;

void Start() {
  Job& job = *starting;
  try {
    job.work();
  } catch (...) {
    job.failure = std::current_exception();
  }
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
  swapcontext(&outside, &inside);
  starting = nullptr;
  munmap(stack, bytes);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace modelc::detail
