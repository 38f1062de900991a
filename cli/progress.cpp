#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace modelc::cli {
namespace {

constexpr int kTicksInASecond = 10;
constexpr int kTicksBeforeShowing = 4;

// What the handlers share with the program. They call nothing that allocates or takes a lock.
std::atomic<const char*> current_stage;
std::atomic<std::size_t> steps_done;
std::atomic<std::size_t> steps_in_all;
std::atomic<int> ticks;
std::atomic<bool> on_screen;
std::atomic<int> holds;
std::atomic<int> stop_signal;
std::atomic<int> idle_ticks;

void Write(std::string_view text) {
  [[maybe_unused]] const auto count = write(STDERR_FILENO, text.data(), text.size());
}

void Erase() {
  if (on_screen.exchange(false)) Write("\r\x1b[K");
}

[[noreturn]] void Stop() {
  Erase();
  Write("interrupted\n");
  _exit(128 + stop_signal);
}

bool HasChild() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void Draw(const char* stage) {
  std::array<char, 128> line;
  const std::size_t done = steps_done;
  const std::size_t total = steps_in_all;
  const int seconds = ticks / kTicksInASecond;
  const auto result = total > 1 ? fmt::format_to_n(line.data(), line.size(), "\r{}: {} of {}, {} s\x1b[K", stage,
                                                   done + 1, total, seconds)
                                : fmt::format_to_n(line.data(), line.size(), "\r{}, {} s\x1b[K", stage, seconds);
  on_screen = true;
  Write({line.data(), result.out});
}

void OnTick(int /*signal*/) {
  const int error = errno;
  ++ticks;
  if (holds == 0 && stop_signal != 0) {
    // A whole tick without a child is time enough to remove the folder that it worked in.
    idle_ticks = HasChild() ? 0 : idle_ticks + 1;
    if (idle_ticks > 1) Stop();
  } else if (const char* stage = current_stage; holds == 0 && stage != nullptr && ticks >= kTicksBeforeShowing) {
    Draw(stage);
  }
  errno = error;
}

void StartTicking() {
  static constinit std::atomic<bool> started;
  if (started.exchange(true)) return;
  constexpr timeval kTick{0, 1000000 / kTicksInASecond};
  constexpr itimerval kTimer{kTick, kTick};
  std::signal(SIGALRM, OnTick);
  setitimer(ITIMER_REAL, &kTimer, nullptr);
}

void OnStop(int signal) {
  if (stop_signal.exchange(signal) != 0 && holds == 0) Stop();
  StartTicking();
}

bool CanShowProgress() {
  const char* terminal = std::getenv("TERM");
  // A job in the background would write over the prompt.
  return tcgetpgrp(STDERR_FILENO) == getpgrp() && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

void WatchSignals() {
  for (const int signal : {SIGINT, SIGTERM}) {
    // A shell shields its background jobs from Ctrl-C by ignoring it for them.
    if (std::signal(signal, OnStop) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

void ShowProgress(const char* stage, std::size_t done, std::size_t total) {
  static const bool kShown = CanShowProgress();
  if (!kShown) return;
  steps_done = done;
  steps_in_all = total;
  current_stage = stage;
  StartTicking();
}

void HideProgress() {
  const Uninterrupted scope;
  current_stage = nullptr;
}

Uninterrupted::Uninterrupted() {
  if (holds++ == 0 && stop_signal != 0) Stop();
  Erase();
}

Uninterrupted::~Uninterrupted() { --holds; }

}  // namespace modelc::cli
