// What `modelc export` writes. tests/export runs the result.

#include "cli/command_folder.hpp"

namespace modelc::testing {
namespace {

struct ExportFolder : CommandFolder {
  ExportFolder() : CommandFolder("export") {
    Write("the prior.hpp", "constexpr double kVariance = 2;\n");
    Write("2 levels.cpp", R"(#include <array>
#include <modelc/csoft.hpp>
#include "the prior.hpp"
using namespace modelc;
using Pair = std::array<float, 2>;
void Model(const Pair& größe, bool flag = true) {
  double level[1] = {random(Gaussian(größe[0], kVariance))};
  infer(level[0] + sizeof("\"\\"));
  infer(2 * level[0]);
}
)");
  }

  bool Holds(const std::string& file, const std::string& text) const {
    return Read(file).value_or("").find(text) != std::string::npos;
  }
};

TEST_CASE_FIXTURE(ExportFolder, "export makes identifiers of any names, and lists the source files") {
  CHECK(Output({"2 levels.cpp", "--depfile", "rule"}) == "");
  for (const char* text : {"class Model2LevelsModel {", "std::array<double, 2> gr_e{};", "std::optional<bool> flag{};",
                           "modelc::Gaussian level_sizeof{};", "modelc::Gaussian value_2_level{};"}) {
    CHECK_MESSAGE(Holds("2 levels_model.hpp", text), text);
  }
  CHECK(Holds("rule", "/2\\ levels_model.cpp: "));
  CHECK(Holds("rule", "/the\\ prior.hpp"));

  CHECK(Output({"2 levels.cpp", "--output", "new/sizes.hpp", "--class", "shop::Sizes"}) == "");
  CHECK(Holds("new/sizes.hpp", "namespace shop {"));
  CHECK(Holds("new/sizes.cpp", "#include \"sizes.hpp\""));

  CheckRefusal(Run({"2 levels.cpp", "--output", "2 levels"}), 1, "error: '2 levels.cpp' exists, and is no exported");
  CheckRefusal(Run({"2 levels.cpp", "--class", "a b"}), 1, "error: 'a b' cannot be the name of the exported class");
}

}  // namespace
}  // namespace modelc::testing
