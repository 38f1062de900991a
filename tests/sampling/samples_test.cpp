// Each sample of a particle method agrees with plain runs of itself.

#include <cmath>
#include <filesystem>

#include "models.hpp"

namespace modelc::csoft {
namespace {

TEST_CASE("the samples agree with importance sampling") {
  const std::pair<const char*, Algorithm> samples[]{{"volatility.cpp", Algorithm::kParticleMetropolis},
                                                    {"switching_tracker.cpp", Algorithm::kParticleFilter},
                                                    {"epidemic.cpp", Algorithm::kAliveFilter},
                                                    {"branching.cpp", Algorithm::kAutomatic}};
  for (const auto& [file, method] : samples) {
    INFO(std::string(file));
    const std::string translation = Translate(std::filesystem::path(MODELC_SOURCE_DIR) / "samples" / "csoft" / file);
    // Few runs meet every count of the epidemic, so it gets only the first two.
    const Inputs inputs = method == Algorithm::kAliveFilter ? Inputs{{"cases", Input(std::vector{1, 2})}} : Inputs();
    const std::vector<Moments> answers = MomentsOf(Program(translation, {.algorithm = method}).Run(inputs));
    const std::vector<Moments> plain = MomentsOf(
        Program(translation, {.algorithm = Algorithm::kImportanceSampling, .seed = 1, .samples = 20'000}).Run(inputs));
    REQUIRE(answers.size() == plain.size());
    for (std::size_t i = 0; i < plain.size(); ++i)
      CHECK(std::abs(answers[i].mean - plain[i].mean) <= 4.5 * std::hypot(answers[i].error, plain[i].error));
  }
}

}  // namespace
}  // namespace modelc::csoft
