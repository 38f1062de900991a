#pragma once

// The line that shows progress on a terminal, and stopping at Ctrl-C. Both work from signals: a second thread would
// make every allocation and shared pointer of the engine slower.

#include <cstddef>

namespace modelc::cli {

/// From now on SIGINT and SIGTERM end the program with 128 plus their number, once any compiler that it started has
/// ended and been tidied up after. A second signal does not wait for that.
void WatchSignals();

/// Says what the program is doing, if standard error is a terminal and the work lasts. `stage` has static storage.
void ShowProgress(const char* stage, std::size_t done = 0, std::size_t total = 0);
void HideProgress();

/// While one lives, the line of progress is off the screen and a signal has to wait. If a signal has already come, the
/// program ends here, so nothing is written after Ctrl-C.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

}  // namespace modelc::cli
