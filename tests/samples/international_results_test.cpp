#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "football/model.hpp"
#include "football/results_file.hpp"
#include "samples/printout.hpp"

namespace football {
namespace {

using modelc::Gaussian;

TEST_CASE("The international results give the known ratings") {
  const std::filesystem::path path = MODELC_SHARED_DIR "/data/football/results.csv";
  if (!std::filesystem::exists(path)) {
    MESSAGE("Skipped: there is no ", path.string());
    return;
  }
  const League league = ReadResults(path).league;
  REQUIRE(league.matches.home.size() == 49'520);

  const Model model(static_cast<int>(league.teams.size()), league.matches);
  modelc::InferenceEngine engine;
  const std::vector<Gaussian> skill = engine.Infer<Gaussian>(model.skill);
  const auto mean_of = [&](const std::string& team) {
    return skill.at(std::ranges::find(league.teams, team) - league.teams.begin()).Mean();
  };
  constexpr double kHalfDigit = 5e-4;
  CHECK(std::abs(mean_of("Brazil") - 2.836) < kHalfDigit);
  CHECK(std::abs(mean_of("Argentina") - 2.639) < kHalfDigit);
  CHECK(std::abs(mean_of("Spain") - 2.620) < kHalfDigit);
  CHECK(std::abs(engine.Infer<Gaussian>(model.advantage).Mean() - 0.513) < kHalfDigit);
  CHECK(engine.Report().converged);
  CHECK(engine.Report().algorithm == modelc::Algorithm::kJointPropagation);
}

TEST_CASE("Skill through time forecasts the international results better than a tuned Elo") {
  const std::filesystem::path path = MODELC_SHARED_DIR "/data/football/results.csv";
  if (!std::filesystem::exists(path)) {
    MESSAGE("Skipped: there is no ", path.string());
    return;
  }
  const modelc::testing::Printout out("skill_through_time", {path});
  CHECK(out.Number("matches before 2018") + out.Number("matches forecast") == 49'520);
  CHECK(out.Number("log loss of Elo") < std::log(3));
  CHECK(out.Number("log loss of skill through time") < out.Number("log loss of Elo"));
  const std::vector<double> gain = out.Numbers("gain over Elo");
  CHECK(gain.at(0) > 3 * gain.at(1));
}

}  // namespace
}  // namespace football
