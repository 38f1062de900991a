#include "modelc/runtime/bookmark.hpp"

namespace modelc::runtime {

Shelf*& Shelf::Current() {
  thread_local Shelf* current = nullptr;
  return current;
}

int Bookmark::Open(std::vector<double>& state, double variant) {
  Shelf& shelf = *Shelf::Current();
  state.push_back(variant);
  key_ = shelf.KeyOf(state);
  std::vector<double> kept = shelf.Find(key_);
  timer_ = {};
  if (kept.size() != state.size()) return 0;
  state = std::move(kept);
  const auto sweeps = static_cast<int>(state.back());
  state.pop_back();
  return sweeps;
}

bool Bookmark::IsDue() const { return Shelf::Current() != nullptr && timer_.Seconds() >= Shelf::Current()->seconds; }

void Bookmark::Store(std::vector<double>& state, int sweeps) {
  state.push_back(sweeps);
  Shelf::Current()->Store(key_, state);
  timer_ = {};
}

bool Bookmark::Pass(const kernel::Cycle& cycle, const TouchedBeliefs& touched, const kernel::Settings& settings,
                    int& sweeps) {
  if (Shelf::Current() == nullptr || sweeps < kEarly || (!key_.empty() && !IsDue())) return false;
  const std::size_t size = StateSize(cycle, touched);
  std::vector<double> state;
  state.reserve(size + 1);
  state.resize(size);
  SaveState(cycle, touched, state);
  if (!key_.empty()) {
    Store(state, sweeps);
    return false;
  }
  const int kept = Open(state, settings.step + (settings.keep_proper ? 1 : 0));
  if (kept == 0) return false;
  RestoreState(cycle, touched, state);
  sweeps = kept;
  return true;
}

}  // namespace modelc::runtime
