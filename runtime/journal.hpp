#pragma once

#include <string>
#include <vector>

#include "modelc/runtime/packing.hpp"
#include "modelc/runtime/stopwatch.hpp"

namespace modelc::runtime {

class Shelf;

/// Lets a computation that is the same each time go on in a later process, to the same bits. It keeps how far each of
/// its long stages has got, and what lies between them is done again. With no shelf it does nothing.
///
/// A stage is known by the state that it starts from. That is anything that `Pack` takes, and must hold all that the
/// stage changes.
class Journal {
 public:
  explicit Journal(Shelf* shelf) : shelf_(shelf) {}

  bool IsOn() const { return shelf_ != nullptr; }
  /// Begins a stage, and moves its state on as far as an earlier process got.
  template <typename State>
  void Resume(State state) {
    if (!IsOn()) return;
    if (std::string_view kept = Open(detail::Packed(state)); !kept.empty()) detail::Unpack(kept, state);
  }
  /// Any thread may ask.
  bool IsDue() const;
  template <typename State>
  void KeepIfDue(const State& state) {
    if (!IsDue()) return;
    Note(state);
    Write();
  }
  /// At the end of a stage that others may follow. It is written when one of those is due.
  template <typename State>
  void Note(const State& state) {
    if (IsOn()) stages_[begun_ - 1].state = detail::Packed(state);
  }

 private:
  struct Stage {
    std::string key;
    std::string state;

    auto Tie() { return std::tie(key, state); }
  };

  std::string_view Open(std::string_view start);
  void Write();

  Shelf* shelf_;
  std::vector<Stage> stages_;
  std::size_t begun_ = 0;
  Stopwatch timer_;
};

}  // namespace modelc::runtime
