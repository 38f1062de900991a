// What `InferenceEngine::Export` writes and refuses.

#include "export/support.hpp"

namespace modelc::testing {
namespace {

using doctest::Contains;

struct Exporting : NoCompiler {
  Variable<double> reading = Observed(0.1234567);
  Variable<double> level = draw::Gaussian(0, 1);
  InferenceEngine engine;
  ExportOptions options{.name = "Level",
                        .path = scratch / "new folder/level",
                        .inputs = {{"reading", reading}},
                        .outputs = {{"level", level}}};

  Exporting() { draw::Gaussian(level, 1).Observe(reading); }

  std::string Source() const {
    engine.Export(options);
    return detail::ReadFile(options.path + ".cpp").value();
  }
  void CheckRefused(const char* words) const {
    CHECK_THROWS_WITH_AS(engine.Export(options), Contains(words), ExportError);
    CHECK(!std::filesystem::exists(options.path + ".hpp"));
  }
};

TEST_CASE_FIXTURE(Exporting, "The source holds no value of an input and no folder") {
  const std::string source = Source();
  reading.Observe(7.0);
  CHECK(Source() == source);
  CHECK(source.find("tests/export") == std::string::npos);
  CHECK(source.find("new folder") == std::string::npos);
}

TEST_CASE_FIXTURE(Exporting, "Names that would be code are refused") {
  for (const char* name :
       {"", "2x", "class", "a b", "x; int y", "a::", "::a", "a:b", "Inputs", "std::Model", "errno"}) {
    options.name = name;
    CheckRefused("cannot be the name of the exported class");
  }
  options.name = "Level";
  for (const char* name : {"", "int", "x{};//", "é", "a::b", "__x"}) {
    options.outputs[0].name = name;
    CheckRefused("cannot be the name of a field");
  }
  options.outputs[0].name = "log_evidence";
  options.evidence = true;
  CheckRefused("two fields are called 'log_evidence'");
  options.evidence = false;
  options.path = scratch / "a\"b";
  CheckRefused("#include");
}

TEST_CASE_FIXTURE(Exporting, "Exporting spares a file that is no export") {
  const std::string model = scratch.Write("model.cpp", "void Model() {}");
  options.path = scratch / "model";
  CheckRefused("is no exported model");
  CHECK(detail::ReadFile(model) == "void Model() {}");
}

TEST_CASE_FIXTURE(Exporting, "What cannot be exported is refused") {
  SUBCASE("no output") {
    options.outputs.clear();
    CheckRefused("no output");
  }
  SUBCASE("nothing random") {
    options.outputs = {{"reading", Observed(1.0)}};
    CheckRefused("nothing random");
  }
  SUBCASE("a random input") {
    options.inputs = {{"level", level}};
    CheckRefused("the input 'level' is not a whole variable or array that is observed");
  }
  SUBCASE("one input twice") {
    options.inputs.emplace_back("again", reading);
    CheckRefused("'reading' and 'again' are the same");
  }
  SUBCASE("negative states") {
    options.states = -1;
    CheckRefused("room for -1 states");
  }
  SUBCASE("a user's factor") {
    DefineDistribution("Peak", Support::kReal, [](double x) { return -x * x; }).Constrain(level);
    CheckRefused("Peak is a function of this program");
  }
  SUBCASE("the points of a Gaussian process") {
    const auto point = Observed(Vector{0.5});
    const auto f =
        draw::GaussianProcess(SparseGaussianProcess(0, CovarianceFunction::SquaredExponential(1), {Vector{0.0}}));
    options.outputs = {{"value", f(point)}};
    options.inputs = {{"point", point}};
    CheckRefused("holds the points of a Gaussian process");
  }
  SUBCASE("the evidence of sampling") {
    options.evidence = true;
    CHECK_THROWS_AS(InferenceEngine({.algorithm = Algorithm::kGibbsSampling}).Export(options), QueryError);
  }
  SUBCASE("a model that the algorithm cannot handle") {
    ConstrainTrue(level > 0.0);
    CHECK_THROWS_AS(InferenceEngine({.algorithm = Algorithm::kExact}).Export(options), UnsupportedError);
  }
}

}  // namespace
}  // namespace modelc::testing
