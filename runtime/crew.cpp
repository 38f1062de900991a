#include "modelc/runtime/crew.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/services.hpp"
#include "modelc/runtime/stopwatch.hpp"

namespace modelc::runtime {
namespace {

/// A shorter loop is not worth waking a thread for.
constexpr double kLeastSeconds = 1e-4;

}  // namespace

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
  constexpr kernel::Index kSurelyLong = 50'000;
  constexpr unsigned kCallsBetweenTimings = 64;
  const bool is_long = loop.seconds > kLeastSeconds || count >= kSurelyLong;
  // The first call only sets where iteration starts, so the first few are all timed.
  const bool timed = is_long || loop.calls++ % kCallsBetweenTimings < 3;
  if (threads == 1 || count < 2 || !timed) return work(closure, 0, count);
  const int used = is_long ? CountThreads(threads) : 1;
  const kernel::Index tasks = std::min<kernel::Index>(count, loop.scans || used == 1 ? used : 8 * used);
  const Stopwatch stopwatch;
  RunTasks(used, tasks, [&](kernel::Index task) { work(closure, count * task / tasks, count * (task + 1) / tasks); });
  loop.seconds = std::max(loop.seconds / 2, stopwatch.Seconds() * used);
}

void Crew::AddUp(kernel::SharedSum& sum, kernel::Index rows, std::span<double> total, void* closure,
                 void (*work)(void*, kernel::Piece, double*)) const {
  using kernel::Index;
  constexpr std::size_t kMostPieces = 16;
  constexpr std::size_t kWidestPack = 16;
  // Each piece has a sum of its own to clear and to add, which must cost little beside its rows.
  const auto pieces =
      static_cast<Index>(std::bit_floor(std::clamp<std::size_t>(rows / (128 + total.size() / 4), 1, kMostPieces)));
  const auto stride = static_cast<Index>(total.size() + kWidestPack - total.size() % kWidestPack);
  if (const Index bytes = (pieces - 1) * stride * Index{sizeof(double)}; bytes > sum.parts.bytes)
    HostServices().reserve(sum.parts, bytes);
  const auto part = [&](Index piece) { return static_cast<double*>(sum.parts.data) + (piece - 1) * stride; };
  auto run = [&](Index first, Index end) {
    for (Index piece = first; piece < end; ++piece) {
      if (piece > 0) std::fill_n(part(piece), total.size(), 0);
      work(closure, {piece, pieces}, piece > 0 ? part(piece) : total.data());
    }
  };
  Share(sum.loop, pieces, &run,
        [](void* runner, Index first, Index end) { (*static_cast<decltype(run)*>(runner))(first, end); });
  for (Index piece = 1; piece < pieces; ++piece)
    std::transform(total.begin(), total.end(), part(piece), total.begin(), std::plus());
}

// The evidence is summed in pieces that do not depend on the threads.
void Crew::Delegate(kernel::Index count, kernel::Status& status, kernel::Stretch work) {
  constexpr kernel::Index kMostPieces = 64;
  const kernel::Index pieces = std::min(count, kMostPieces);
  kernel::Status all = status;  // `status` is the lead's own, which it overwrites.
  std::vector parts(pieces, all.Fork());
  const auto run = [&](void* program, kernel::Index i) {
    work(program, lead, count * i / pieces, count * (i + 1) / pieces, parts[i]);
  };
  // The first piece shows what the others will take.
  std::optional<Stopwatch> stopwatch;
  if (pieces > 2 && threads != 1) stopwatch.emplace();
  if (pieces > 0) run(lead, 0);
  const bool is_long = stopwatch && stopwatch->Seconds() * static_cast<double>(pieces) > 2 * kLeastSeconds;
  RunTasks(is_long ? threads : 1, pieces - 1, [&](kernel::Index i) { run(is_long ? Hire().get() : lead, i + 1); });
  for (const kernel::Status& part : parts) all.Join(part);
  status = all;
}

}  // namespace modelc::runtime
