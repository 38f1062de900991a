#include "modelc/runtime/stages.hpp"

#include <algorithm>

#include "modelc/runtime/parallel.hpp"

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Field;
using kernel::Index;
using kernel::Status;

/// A shorter stage is over before another thread has joined in.
constexpr double kLeastSharedNanoseconds = 8000;
/// Doubles in a cache line, which lie unused round a task's copies so that no other task's share one.
constexpr Index kLine = 8;

std::span<double> NumbersOf(const Field& field) {
  return {static_cast<double*>(field.data), static_cast<std::size_t>(field.count * field.width)};
}

}  // namespace

void Stages::Lay(const Cycle& cycle, bool copies, Desk& desk) const {
  desk.beliefs.clear();
  for (const Field& field : cycle.beliefs) desk.beliefs.push_back(field.data);
  if (!copies) return;
  Index size = 2 * kLine;
  for (const int field : copied) size += std::ssize(NumbersOf(cycle.beliefs[field]));
  desk.copies.resize(size);
  double* next = &desk.copies[kLine];
  for (const int field : copied) {
    desk.beliefs[field] = next;
    next = std::ranges::copy(NumbersOf(cycle.beliefs[field]), next).out;
  }
}

void Stages::SumChanges(const Cycle& cycle, std::size_t tasks) {
  for (const int number : copied) {
    const Field& field = cycle.beliefs[number];
    const std::span<double> numbers = NumbersOf(field);
    auto* sum = static_cast<double*>(desks_[0].beliefs[number]);
    for (const Desk& desk : std::span(desks_).subspan(1, tasks - 1)) {
      const auto* copy = static_cast<const double*>(desk.beliefs[number]);
      for (std::size_t i = 0; i < numbers.size(); ++i) sum[i] += copy[i] - numbers[i];
    }
    std::copy_n(sum, numbers.size(), numbers.begin());
    // What a belief keeps beside its natural parameters is no sum, and is worked out again when it is shown.
    entries_.resize(field.entries);
    for (Index i = 0; field.show != nullptr && i < field.count; ++i)
      field.show(&numbers[i * field.width], entries_.data());
  }
}

void Stages::Sweep(const Cycle& cycle, bool in_turn, Status& status) {
  for (const auto& [tasks, nanoseconds, overlaps] : stages) {
    Crew& crew = *static_cast<Crew*>(cycle.crew);
    const bool copies = overlaps && !in_turn && tasks.size() > 1;
    const bool shares = (copies || !overlaps) && nanoseconds > kLeastSharedNanoseconds;
    desks_.resize(std::max(desks_.size(), tasks.size()));
    RunTasks(shares ? crew.threads : 1, std::ssize(tasks), [&](Index number) {
      Desk& desk = desks_[number];
      const std::vector<kernel::Step>& steps = tasks[number];
      Lay(cycle, copies, desk);
      desk.status = status.Fork();
      crew.interface.help(crew.Hire().get(), crew.lead,
                          {{steps.data(), steps.data() + steps.size()}, desk.beliefs.data()}, desk.status);
    });
    for (const Desk& desk : std::span(desks_).first(tasks.size())) status.Join(desk.status);
    if (copies) SumChanges(cycle, tasks.size());
  }
}

}  // namespace modelc::runtime
