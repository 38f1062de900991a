#include "modelc/engine/own_stack.hpp"

#include <pthread.h>

#include <exception>
#include <new>

namespace modelc::detail {

void RunWithStack(std::size_t bytes, const std::function<void()>& work) {
  struct Job {
    const std::function<void()>& work;
    std::exception_ptr failure;
  } job{work, nullptr};
  const auto start = [](void* argument) -> void* {
    Job& running = *static_cast<Job*>(argument);
    try {
      running.work();
    } catch (...) {
      running.failure = std::current_exception();
    }
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, start, &job);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::bad_alloc();
  pthread_join(thread, nullptr);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace modelc::detail
