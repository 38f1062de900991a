#include "modelc/runtime/mean_field/variational.hpp"

#include <optional>

#include "modelc/runtime/bookmark.hpp"
#include "modelc/runtime/journal.hpp"
#include "modelc/runtime/mean_field/ascent.hpp"

namespace modelc::runtime {

Ending RunVariational(Sweeper& sweeper, const kernel::Settings& settings, std::uint64_t seed) {
  Rng rng(seed);
  sweeper.Use(rng);
  sweeper.Start();

  int sweeps = 0;
  Sweeper::State state;
  std::string path;
  Journal journal(Shelf::Current());
  if (journal.IsOn()) sweeper.Save(state);
  journal.Resume(std::tie(sweeps, state, path));
  sweeps > 0 ? sweeper.Restore(state) : static_cast<void>(sweeper.BreakSymmetry());
  std::optional<Ascent> ascent;
  const auto keep = [&] {
    if (!journal.IsDue()) return;
    sweeper.Save(state);
    if (ascent) path = ascent->Save();
    journal.KeepIfDue(std::tie(sweeps, state, path));
  };

  if (settings.sweeps > 0) {
    for (; sweeps < settings.sweeps; keep()) {
      sweeper.Sweep();
      ++sweeps;
    }
    return {Ending::Kind::kCutShort, settings.sweeps, kernel::kInfinity};
  }
  if (sweeps == 0) sweeper.Sweep();
  ascent.emplace(sweeper, settings);
  if (sweeps > 0) ascent->Restore(path);
  while (ascent->Step()) {
    sweeps = ascent->Sweeps();
    keep();
  }
  return ascent->End();
}

Ending Refit(Sweeper& sweeper, const kernel::Settings& settings, std::uint64_t seed, const Ending& ending) {
  Rng rng(seed, 1);
  sweeper.Use(rng);
  if (!sweeper.FindBetterFit()) return ending;
  Ascent ascent(sweeper, settings);
  while (ascent.Step()) continue;
  return ascent.End();
}

}  // namespace modelc::runtime
