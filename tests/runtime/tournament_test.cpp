#include "modelc/runtime/tournament.hpp"

#include <doctest/doctest.h>

#include <algorithm>

using namespace modelc::runtime;

TEST_CASE("However the sides are drawn, no two runs of a stage share a part, and each part keeps its order") {
  for (int parts = 2; parts <= kMostParts; parts *= 2) {
    const Tournament tournament(parts);
    REQUIRE(tournament.Tasks() == parts * (parts + 1) / 2);
    std::vector<Parts> touched(tournament.Tasks() + 1);
    for (int a = 0; a < kMostParts; ++a) {
      for (int b = 0; b <= a; ++b) {
        const Parts both = Parts{1} << a | Parts{1} << b;
        touched[tournament.TaskOf(both)] |= both;
      }
    }
    CHECK(touched.back() == 0);
    if (parts > 2) CHECK(tournament.TaskOf(1U | 1U << 16U | 1U << 31U) == tournament.Tasks());

    for (int sides = 1; sides <= parts; sides *= 2) {
      std::vector<int> runs_of_task(tournament.Tasks());
      std::vector latest(kMostParts, -1);
      for (const Stage& stage : tournament.Stages(sides)) {
        CHECK(std::ssize(stage) >= sides / 2);
        Parts taken = 0;
        for (const auto [first, end] : stage) {
          const Parts by_others = taken;
          for (int task = first; task < end; ++task) {
            ++runs_of_task[task];
            REQUIRE((touched[task] & by_others) == 0);
            taken |= touched[task];
            for (Parts left = touched[task]; left != 0; left &= left - 1)
              REQUIRE(std::exchange(latest[std::countr_zero(left)], task) < task);
          }
        }
      }
      CHECK(std::ranges::count(runs_of_task, 1) == tournament.Tasks());
    }
  }
}
