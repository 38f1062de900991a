#include "modelc/runtime/tournament.hpp"

namespace modelc::runtime {

Tournament::Tournament(int parts) : shift_(std::countr_zero<unsigned>(kMostParts / parts)) { Play(0, 0, parts); }

void Tournament::Play(int a, int b, int size) {
  if (size == 1) {
    tasks_[a][b] = Tasks();
    pairs_.emplace_back(a, b);
    return;
  }
  const int half = size / 2;
  Play(a, b, half);
  Play(a + half, b + half, half);
  Play(a, b + half, half);
  if (a != b) Play(a + half, b, half);
}

std::vector<Stage> Tournament::Stages(int sides) const {
  const int size = CountParts() / sides;
  std::vector<Stage> stages(sides);
  std::pair previous{-1, -1};
  for (int task = 0; task < Tasks(); ++task) {
    const std::pair pair{pairs_[task].first / size, pairs_[task].second / size};
    Stage& stage = stages[pair.first ^ pair.second];
    if (std::exchange(previous, pair) != pair) stage.push_back({task, task});
    ++stage.back().end;
  }
  return stages;
}

}  // namespace modelc::runtime
