#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "modelc/runtime/kernel/cycle.hpp"

namespace modelc::runtime {

/// A generated program, and the further instances of it that its threads need for their scratch space.
class Crew {
 public:
  /// An instance that has the program's data, for as long as this lives.
  using Helper = std::unique_ptr<void, std::function<void(void*)>>;

  explicit Crew(const kernel::ProgramInterface& generated);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  /// As ProgramInterface::bind. The inputs must outlive their use.
  void Bind(const void* const* arrays, const kernel::Index* numbers, std::span<kernel::Field> beliefs);
  /// Any thread may call it.
  Helper Hire();
  /// As Services::share.
  void Share(kernel::SharedLoop& loop, kernel::Index count, void* closure,
             void (*work)(void*, kernel::Index, kernel::Index)) const;
  /// As Services::add_up.
  void AddUp(kernel::SharedSum& sum, kernel::Index rows, std::span<double> total, void* closure,
             void (*work)(void*, kernel::Piece, double*)) const;
  /// As Services::delegate.
  void Delegate(kernel::Index count, kernel::Status& status, kernel::Stretch work);

  const kernel::ProgramInterface& interface;
  void* const lead;
  int threads = 1;

 private:
  void Dismiss();

  const void* const* arrays_ = nullptr;
  const kernel::Index* numbers_ = nullptr;
  std::size_t stored_ = 0;
  std::mutex mutex_;
  std::vector<void*> idle_;
};

inline int ThreadsOf(const kernel::Cycle& cycle) {
  return cycle.crew == nullptr ? 1 : static_cast<const Crew*>(cycle.crew)->threads;
}

}  // namespace modelc::runtime
