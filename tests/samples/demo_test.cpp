#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "football/model.hpp"
#include "football/simulation.hpp"
#include "modelc/engine/child_process.hpp"
#include "scratch.hpp"

namespace football {
namespace {

using doctest::Contains;
using modelc::Gaussian;

struct Demo {
  modelc::detail::Outcome Run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), FOOTBALL_PROGRAM);
    return modelc::detail::RunChild(arguments, scratch / "output");
  }

  modelc::testing::Scratch scratch;
};

TEST_CASE("Inference finds the skills of a simulated league") {
  const Simulation simulation = Simulate(/*seasons=*/50);
  const Model model(static_cast<int>(simulation.skill.size()), simulation.league.matches);
  modelc::InferenceEngine engine;
  const auto check = [](const Gaussian& posterior, double truth) {
    CHECK(std::abs(posterior.Mean() - truth) < 4 * posterior.StandardDeviation());
  };
  const std::vector<Gaussian> skill = engine.Infer<Gaussian>(model.skill);
  // Results say nothing of the level that all teams share, so only the gaps between them are sharp.
  for (std::size_t team = 0; team < skill.size(); ++team) {
    check(skill[team], simulation.skill[team]);
    CHECK(std::abs(skill[team].Mean() - skill[0].Mean() - simulation.skill[team] + simulation.skill[0]) < 0.4);
  }
  check(engine.Infer<Gaussian>(model.advantage), simulation.advantage);
}

TEST_CASE_FIXTURE(Demo, "With no argument the demo rates a simulated league, and says where the source is") {
  const auto outcome = Run({});
  REQUIRE(outcome.exit_code == 0);
  CHECK(outcome.output.c_str() == Contains("   1  Castleton City"));
  CHECK(outcome.output.c_str() == Contains("Home advantage: 0."));

  const std::string label = "Generated source: ";
  const std::size_t start = outcome.output.rfind(label) + label.size();
  CHECK(std::filesystem::is_regular_file(outcome.output.substr(start, outcome.output.size() - start - 1)));
}

TEST_CASE_FIXTURE(Demo, "The demo ranks a file's teams and reports what it skipped") {
  const auto outcome = Run({scratch.Write("results.csv",
                                          "home_team,away_team,home_score,away_score,neutral\n"
                                          "Low,Middle,0,1,TRUE\nHigh,Low,NA,NA,TRUE\nHigh,Middle,2,1,TRUE\n")});
  REQUIRE(outcome.exit_code == 0);
  for (const char* text : {"Read 2 matches between 3 teams", "Skipped 1 fixture with no score, on line 3.", "1  High",
                           "2  Middle", "3  Low", "0.000 ± 1.000"}) {
    CHECK(outcome.output.c_str() == Contains(text));
  }
}

TEST_CASE_FIXTURE(Demo, "The demo names the file that it cannot use") {
  const std::string faulty = scratch.Write("faulty.csv", "home_team,away_team\n");
  const std::string absent = scratch / "absent.csv";
  const std::string folder = scratch / "";
  for (const auto& [path, message] : {std::pair{faulty, ":1: error: the header has no column home_score or"},
                                      std::pair{absent, ": error: the file cannot be read: No such file"},
                                      std::pair{folder, ": error: the file cannot be read: Is a directory"}}) {
    const auto outcome = Run({path});
    CHECK(outcome.exit_code == 1);
    CHECK(outcome.output.c_str() == Contains((path + message).c_str()));
  }
  CHECK(Run({faulty, absent}).exit_code == 2);
}

}  // namespace
}  // namespace football
