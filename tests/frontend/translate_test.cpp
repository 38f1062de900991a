#include <doctest/doctest.h>

#include <string>

#include "modelc/csoft/syntax.hpp"
#include "modelc/engine/child_process.hpp"
#include "scratch.hpp"

namespace modelc::csoft {
namespace {

namespace fs = std::filesystem;
using testing::Scratch;

const fs::path kFrontEnd = fs::read_symlink("/proc/self/exe").parent_path() / "../bin/modelc-csoft";

/// A shell script in place of the front end.
std::string Script(const Scratch& scratch, const std::string& commands) {
  const fs::path path = scratch.Write("front-end", "#!/bin/sh\n" + commands + "\n");
  fs::permissions(path, fs::perms::owner_all);
  return path;
}

TEST_CASE("a translation is kept until something that it depends on changes") {
  const Scratch scratch;
  fs::create_directory(scratch / "headers");
  scratch.Write("headers/value.hpp", "constexpr int kValue = 1;");
  const fs::path model = scratch.Write("model.cpp", "#include <value.hpp>\nvoid Model(int n = kValue + MORE) {}");
  const std::string counting =
      "printf x >>'" + (scratch / "runs").string() + "'; exec '" + kFrontEnd.string() + "' \"$@\"";
  SourceOptions options{{scratch / "headers"}, {"MORE=10"}, Script(scratch, counting), scratch / "cache"};
  const auto check = [&](int value, std::size_t runs) {
    const Syntax syntax = ReadSyntax(Translate(model, options));
    CHECK(syntax.functions.at(syntax.defaults.at(0)).body.parts.at(0).integer == value);
    CHECK(fs::file_size(scratch / "runs") == runs);
  };

  check(11, 1);
  check(11, 1);
  scratch.Write("headers/value.hpp", "constexpr int kValue = 2;");
  check(12, 2);
  scratch.Write("model.cpp", "#include <value.hpp>\nvoid Model(int n = kValue * MORE) {}");
  check(20, 3);
  options.definitions = {"MORE=20"};
  check(40, 4);
  Script(scratch, counting + " ");
  check(40, 5);
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch / "cache")) fs::resize_file(entry, 50);
  check(40, 6);
  check(40, 6);
}

TEST_CASE("the parameters of Model are described by their types") {
  const Scratch scratch;
  const fs::path model = scratch.Write("model.cpp", R"(#include <modelc/csoft.hpp>
#include <optional>
enum class Kind : unsigned char {};
void Model(const std::vector<std::array<float, 3>>& a, std::vector<std::optional<std::string>> b,
           const std::vector<modelc::Matrix>& c, Kind d, bool e = true) {})");
  const Syntax syntax = ReadSyntax(Translate(model));
  using Element = Parameter::Element;
  const std::vector<Parameter> expected = {
      {"a", "std::vector<std::array<float, 3>>", Element::kReal, {-1, 3}},
      {"b", "std::vector<std::optional<std::string>>", Element::kText, {-1}, true},
      {"c", "std::vector<modelc::Matrix>", Element::kReal, {-1, -1, -1}},
      {"d", "Kind", Element::kInt},
      {"e", "bool", Element::kBool, {}, false, true},
  };
  REQUIRE(syntax.parameters.size() == expected.size());
  const auto fields = [](const Parameter& it) {
    return std::tie(it.name, it.type, it.element, it.extents, it.optional, it.has_default);
  };
  for (std::size_t i = 0; i < expected.size(); ++i) CHECK(fields(syntax.parameters[i]) == fields(expected[i]));
  CHECK(syntax.types == std::vector{Scalar::kFloat, Scalar::kText, Scalar::kDouble, Scalar::kUint8, Scalar::kBool});
  CHECK(syntax.places.at(syntax.parameter_places[3]).line == 5);
  CHECK(syntax.files.size() == 1);
}

TEST_CASE("a model may include the whole standard library, and the rest of modelc") {
  const Scratch scratch;
  CHECK_NOTHROW(Translate(scratch.Write("model.cpp", R"(#include <bits/stdc++.h>
#include <modelc/csoft.hpp>
#include <modelc/modelc.hpp>
using namespace modelc;
void Model() { infer(Logistic(InnerProduct(Vector{1} + Vector{2} * 2, Matrix::Identity(1) * Vector{3}))); })")));
}

TEST_CASE("a loop over a vector is printed as a pointer that steps") {
  const Scratch scratch;
  const fs::path model = scratch.Write("model.cpp", R"(#include <modelc/csoft.hpp>
void Model(const std::vector<int>& counts) {
  for (const int& count : counts) modelc::infer(count);
})");
  CHECK(detail::RunChild({kFrontEnd, model, "--print"}, scratch / "log").output == R"(parameter std::vector<int> counts
function 0 Model
  do(
    bind $1(cell(element($0, 0:u64))),
    bind $2(element($0, length($0))),
    block 1(loop(!(==(load($1), $2)), block 2(infer(load(load($1)), "count")), store(offset(load($1), 1:i64), $1))))
)");
}

TEST_CASE("a syntax survives being written, and damage is refused") {
  const std::string bytes = Translate(std::string(MODELS_DIR) + "/texts.csoft");
  CHECK(WriteSyntax(ReadSyntax(bytes)) == bytes);
  std::string other_version = bytes;
  other_version[bytes.find("syntax ") + 7] = '0';
  Syntax bad_slot = ReadSyntax(bytes);
  bad_slot.functions[0].slots = 0;
  for (const std::string& damaged : {std::string(), bytes.substr(0, 999), other_version, WriteSyntax(bad_slot)}) {
    CHECK_THROWS_WITH_AS(ReadSyntax(damaged), doctest::Contains("damaged, or comes from another release"), FileError);
  }
}

TEST_CASE("a missing model, and a front end that is missing or fails") {
  const Scratch scratch;
  const fs::path model = scratch.Write("model.cpp", "void Model() {}");
  CHECK_THROWS_WITH_AS(Translate(scratch / "other.cpp"), doctest::Contains("other.cpp' does not exist"), FileError);
  CHECK_THROWS_WITH_AS(Translate(scratch / "."), doctest::Contains("is a folder"), FileError);
  CHECK_THROWS_WITH_AS(Translate(model, {.front_end = scratch / "none"}),
                       doctest::Contains("none', which reads Csoft models, is not found"), CompilerError);
  CHECK_THROWS_WITH_AS(Translate(model, {.front_end = Script(scratch, "echo no library; exit 127")}),
                       doctest::Contains("did not finish: no library"), CompilerError);
}

}  // namespace
}  // namespace modelc::csoft
