#include "modelc/runtime/crew.hpp"

#include <algorithm>
#include <chrono>

#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/services.hpp"

namespace modelc::runtime {

Crew::Crew(const kernel::ProgramInterface& generated)
    : interface(generated), lead(generated.create(&HostServices(), this)) {}

Crew::~Crew() {
  Dismiss();
  interface.destroy(lead);
}

void Crew::Dismiss() {
  for (void* helper : idle_) interface.destroy(helper);
  idle_.clear();
}

void Crew::Bind(const void* const* arrays, const kernel::Index* numbers, std::span<kernel::Field> beliefs) {
  Dismiss();
  arrays_ = arrays;
  numbers_ = numbers;
  stored_ = beliefs.size();
  interface.bind(lead, arrays, numbers, beliefs.data());
}

Crew::Helper Crew::Hire() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    std::unique_ptr<void, void (*)(void*)> fresh(interface.create(&HostServices(), this), interface.destroy);
    interface.bind(fresh.get(), arrays_, numbers_, std::vector<kernel::Field>(stored_).data());
    idle_.reserve(idle_.capacity() + 1);  // So that giving one back cannot fail.
    idle_.push_back(fresh.release());
  }
  Helper helper(idle_.back(), [this](void* instance) {
    const std::scoped_lock relock(mutex_);
    idle_.push_back(instance);
  });
  idle_.pop_back();
  return helper;
}

void Crew::Share(kernel::SharedLoop& loop, kernel::Index count, void* closure,
                 void (*work)(void*, kernel::Index, kernel::Index)) const {
  constexpr double kLeastSeconds = 1e-4;
  constexpr kernel::Index kSurelyLong = 50'000;
  constexpr unsigned kCallsBetweenTimings = 64;
  const bool is_long = loop.seconds > kLeastSeconds || count >= kSurelyLong;
  // The first call only sets where iteration starts, so the first few are all timed.
  const bool timed = is_long || loop.calls++ % kCallsBetweenTimings < 3;
  if (threads == 1 || count < 2 || !timed) return work(closure, 0, count);
  const int used = is_long ? CountThreads(threads) : 1;
  const kernel::Index tasks = std::min<kernel::Index>(count, loop.scans || used == 1 ? used : 8 * used);
  const auto start = std::chrono::steady_clock::now();
  RunTasks(used, tasks, [&](kernel::Index task) { work(closure, count * task / tasks, count * (task + 1) / tasks); });
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  loop.seconds = std::max(loop.seconds / 2, elapsed.count() * used);
}

}  // namespace modelc::runtime
