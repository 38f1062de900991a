// The place and the wording of each refusal. In a source, @ marks where the caret belongs.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "modelc/csoft_program.hpp"
#include "scratch.hpp"

namespace modelc::csoft {
namespace {

struct Case {
  const char* source;
  const char* cause;
  const char* fix;
};

void CheckContains(const std::string& text, const std::string& part) {
  CHECK_MESSAGE(text.find(part) != std::string::npos, "'", part, "' is not in: ", text);
}

/// Returns the file, and the place of the mark as "line:column".
std::pair<std::filesystem::path, std::string> WriteModel(const testing::Scratch& scratch, const std::string& source) {
  std::string text = "#include <modelc/csoft.hpp>\nusing namespace modelc;\n" + source + "\n";
  const std::size_t mark = text.find('@');
  const auto line = 1 + std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(mark), '\n');
  const std::string place = fmt::format("{}:{}", line, mark - text.rfind('\n', mark));
  return {scratch.Write("model.cpp", text.erase(mark, 1)), place};
}

std::string SourceErrorOf(const std::filesystem::path& file) {
  try {
    Translate(file);
  } catch (const SourceError& error) {
    return error.Cause();
  }
  return "no error";
}

void CheckRefusals(std::initializer_list<Case> cases) {
  for (const Case& it : cases) {
    const std::string source = it.source;
    CAPTURE(source);
    const testing::Scratch scratch;
    const auto [file, place] = WriteModel(scratch, source);
    try {
      Program(Translate(file, {.cache_directory = scratch / "cache"})).Run({});
      FAIL_CHECK("it ran");
    } catch (const Error& error) {
      CHECK(fmt::format("{}:{}", error.Where().line, error.Where().column) == place);
      CheckContains(error.Cause(), it.cause);
      CheckContains(error.Fix(), it.fix);
    }
  }
}

TEST_CASE("a Model that cannot be run is a diagnostic with a caret and a fix") {
  const Case cases[] = {
      {"void Model(int n) {}\nvoid @Model(double x) {}", "'Model' is overloaded", "keep one"},
      {"void @Model(auto n) {}", "'Model' is not a plain function", "define 'void Model(...)' with a type"},
      {"void @Model();", "'Model' has no body", "define it in this file"},
      {"int @Model() { return 1; }", "nothing receives the value that 'Model' returns", "make it return void"},
      {"void Model(@int) {}", "this parameter of 'Model' has no name", "name it as the column"},
      {"struct Game {};\nvoid Model(const std::vector<Game>& @games) {}",
       "data cannot fill 'games', whose type is 'std::vector<Game>'", "use a bool, an integer"},
      {"void Model(double* @x) {}", "data cannot fill 'x', whose type is 'double *'", "use a bool, an integer"},
  };
  for (const Case& it : cases) {
    const testing::Scratch scratch;
    const auto [file, place] = WriteModel(scratch, it.source);
    const std::string text = SourceErrorOf(file);
    CheckContains(text, fmt::format("model.cpp:{}: error: {}\n", place, it.cause));
    CheckContains(text, fmt::format("^\nfix: {}", it.fix));
  }
}

TEST_CASE("Clang's own errors, and a missing Model") {
  const std::pair<const char*, const char*> cases[] = {
      {"void Model() { @oops; }", "model.cpp:3:16: error: use of undeclared identifier 'oops'"},
      {"@void model() {}", "model.cpp:1:1: error: there is no function 'Model'"},
      {"void Model() { @observe(Poisson(1), 2.5); }", "this distribution has no real values: observe an int or a bool"},
      {"struct S {};\nvoid Model() { @infer(S()); }", "infer the fields of a struct one by one"},
  };
  for (const auto& [source, text] : cases) {
    const testing::Scratch scratch;
    CheckContains(SourceErrorOf(WriteModel(scratch, source).first), text);
  }
}

TEST_CASE("statements and expressions that have no translation") {
  CheckRefusals({
      {"void Model() { @goto end; end:; }", "cannot use 'goto'", "use a loop"},
      {"void Model() { @try {} catch (...) {} }", "cannot catch exceptions", "test for the failure"},
      {"void Model() { @throw \"no rows\"; }", "throws an exception here: no rows", "correct the data"},
      {"void Model() { @throw 1; }", "throws an exception here", "constrain(false)"},
      {"#include <cassert>\nvoid Model() { int n = 1; @assert(n > 1); }", "the assertion 'n > 1' can fail",
       "constrain"},
      {"void Model() { @asm(\"nop\"); }", "cannot use assembly", "plain C++"},
      {"void Model() { int* p = @new int; }", "cannot use 'new' or 'delete'", "std::vector"},
      {"void Model() { float x = 1; infer(@reinterpret_cast<int&>(x)); }", "cannot treat 'float' as 'int'", "own type"},
      {"void Model() { double x = 1; infer(@x * 2.0L); }", "cannot compute with 'long double'", "use a double"},
      {"void Model() { int n = 2; int @a[n]; }", "the length of this array is not a constant", "std::vector"},
      {"void Model() { int n = 0; @switch (n) { case 0: if (n) { case 1:; } } }", "a case label is inside", "directly"},
      {"int F(int n) { if (n) return 1; @}\nvoid Model() { int n = 0; F(n); }", "ends without returning", "every path"},
      {"int F();\nvoid Model() { @F(); }", "the body of 'F' is not in the model's source", "define it"},
  });
}

TEST_CASE("classes whose meaning would be lost") {
  CheckRefusals({
      {"struct A { virtual int F() { return 1; } };\nint G(A& a) { return a.@F(); }\nvoid Model() { A a; G(a); }",
       "the virtual function 'F'", "template"},
      {"struct A { virtual void F() {} };\nvoid Model() { auto f = &@A::F; }", "the virtual function 'F'", "template"},
      {"union U { int i; float x; };\nvoid Model() { U @u; }", "cannot use a union", "use a struct"},
      {"struct A { int i : 2; };\nvoid Model() { A @a; }", "'A' has a bit-field", "plain field"},
      {"struct A {};\nstruct B : virtual A {};\nvoid Model() { B @b; }", "'B' has a virtual base", "field"},
      {"struct A { A() {} A(const A&) {} };\nvoid Model() { std::vector<A> @v(1); }",
       "'A' has its own code to copy or move it", "= default"},
      {"struct A { ~A() { constrain(false); } };\nvoid Model() { A @a; }", "'A' has a destructor", "call that"},
      {"struct A { int i; };\nstruct B : A {};\nvoid Model() { B b; A& a = b; @static_cast<B&>(a); }",
       "cannot cast from a base", "derived object"},
  });
}

TEST_CASE("state that outlives a run") {
  CheckRefusals({
      {"int calls = 0;\nvoid Model() { ++@calls; }", "'calls' can change and outlives a run", "make it const"},
      {"void Model() { static int calls; ++@calls; }", "'calls' can change and outlives a run", "local variable"},
      {"const double kX = random(Gaussian(0, 1));\nvoid Model() { infer(@kX); }", "'kX' is random", "local variable"},
      {"void Model() { int n = 1; static const int kN = @n; infer(kN); }", "depend on the variable 'n'", "remove"},
      {"extern const int kN;\nvoid Model() { infer(@kN); }", "the value of 'kN' is not in", "define it"},
  });
}

TEST_CASE("the library's refusals are at the user's call") {
  CheckRefusals({
      {"#include <memory>\nvoid Model() { @std::make_unique<int>(); }", "manages memory with 'new'", "std::vector"},
      {"#include <sstream>\nvoid Model() { std::ostringstream @out; }", "this part of the standard library", "use"},
      {"#include <cstdlib>\nvoid Model() { @std::rand(); }", "'rand', which is compiled into a library", "'random'"},
      {"#include <cstdio>\nvoid Model() { @std::printf(\"a\"); }", "'printf', which takes '...'", "std::cout"},
      {"#include <iostream>\nvoid Model() { auto& in = @std::cin; }", "cannot use 'cin'", "parameters of 'Model'"},
      {"#include <iostream>\nvoid Model() { std::cout @<< std::hex; }", "can print only numbers", "one by one"},
      {"void Model() { Beta(1, 2).@Mean(); }", "cannot call 'Mean' on a distribution", "its parameters"},
      {"void Model() { std::string s = \"a\"; @s[0] = 'b'; }", "cannot change a character", "new string"},
      {"void Model() { std::string s; s.@rfind('a'); }", "this form of 'string::rfind'", "loop"},
      {"void Model() { const char* s = \"ab\"; @++s; }", "cannot treat text as an array of char", "std::string"},
      {"void Model() { @Matrix({{1, 2}, {3}}); }", "differ in length", "one length"},
      {"#include <optional>\nvoid Model() { std::optional<int> n; n.@value(); }", "has no value", "has_value()"},
      {"#include <map>\nvoid Model() { std::map<int, int> m; m.@at(1); }", "has no entry for the key", "contains"},
      {"#include <set>\nvoid Model() { std::set<int*> @s; }", "cannot have this type of key", "use a number"},
      {"#include <set>\nvoid Model() { std::set<int, std::greater<>> @s; }", "cannot compare its keys", "sort"},
  });
}

}  // namespace
}  // namespace modelc::csoft
