#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <modelc/modelc.hpp>

#include "command_folder.hpp"
#include "modelc/report/plots.hpp"

namespace modelc::testing {
namespace {

constexpr const char* kLevels = R"(#include <modelc/csoft.hpp>
using namespace modelc;
void Model(const std::vector<int>& group, const std::vector<double>& y) {
  std::vector<double> level(2);
  for (double& one : level) one = random(Gaussian(0, 1));
  for (std::size_t i = 0; i < y.size(); ++i) observe(Gaussian(level[group[i]], 1), y[i]);  // </pre><u>
  infer(level);
})";

bool Has(const std::string& page, const std::string& part) { return page.find(part) != std::string::npos; }

/// Returns how many links there are.
int CheckLinks(const std::string& page) {
  int count = 0;
  for (std::size_t at = 0; (at = page.find("href=\"", at)) != std::string::npos; ++count) {
    at += 6;
    const std::string target = page.substr(at, page.find('"', at) - at);
    CAPTURE(target);
    CHECK(target[0] == '#');
    CHECK(Has(page, "id=\"" + target.substr(1) + '"'));
  }
  return count;
}

std::string ReportOf(InferenceEngine& engine) {
  const Scratch scratch;
  engine.WriteReport(scratch / "page.html");
  return detail::ReadFile(scratch / "page.html").value_or("");
}

/// In BIF.
std::string Chain(int nodes) {
  std::string text = "network chain {}\n";
  for (int i = 0; i < nodes; ++i) text += fmt::format("variable n{} {{ type discrete [2] {{ a, b }}; }}\n", i);
  text += "probability (n0) { table 0.5, 0.5; }\n";
  for (int i = 1; i < nodes; ++i)
    text += fmt::format("probability (n{} | n{}) {{ (a) 0.9, 0.1; (b) 0.2, 0.8; }}\n", i, i - 1);
  return text;
}

TEST_CASE("A run's page has its posteriors, its graph and its code, linked to the source") {
  const CommandFolder folder("run");
  folder.Write("levels.cpp", kLevels);
  folder.Write("levels.csv", "group,y\nnorth,1\n<u>east,3\nnorth,2\nnorth,5\n");
  const Texts run = {"levels.cpp", "--data", "levels.csv", "--report", "page.html"};
  folder.Output(run);
  const std::string page = folder.Read("page.html").value_or("");
  // N(2, 1/4), whose middle 90% lies within 1.6449 standard deviations.
  CHECK(Has(page, "<th>north<td>2<td>0.5<td>1.178 to 2.822"));
  CHECK(Has(page, "exact, by belief propagation"));
  CHECK(Has(page, "id=\"node_q0\""));
  CHECK(Has(page, "<a href=\"#f0-6\" id=\"code-f0-6\">// levels.cpp:6"));
  CHECK(!Has(page, "<u>"));
  CHECK(CheckLinks(page) > 10);

  CheckRefusal(folder.Run({"levels.cpp", "--data", "levels.csv", "--report", "levels.csv"}), 1,
               "error: cannot write levels.csv: it is an input of this run");
  CheckRefusal(folder.Run({"levels.cpp", "--report", "a", "-o", "./a"}), 1, "error: --report and --output name one");
}

TEST_CASE("Without Graphviz a page says what to install") {
  const Variable<double> x = draw::Gaussian(3, 4).Named("x");
  InferenceEngine engine;
  CHECK_THROWS_AS(ReportOf(engine), QueryError);
  engine.Infer<Gaussian>(x);
  const ScopedVariable path("PATH", "/nowhere");
  const std::string page = ReportOf(engine);
  CHECK(Has(page, "apt install graphviz"));
  CHECK(Has(page, "<td>3<td>2<td>"));
}

TEST_CASE("An engine's page has plates, gates and every variable's own family") {
  const Range toss = Range(2).Named("toss");
  const auto bias = draw::Beta(1, 1).Named("bias");
  const auto heads = Observed(std::vector{true, true}, toss).Named("heads");
  const auto fair = draw::Bernoulli(0.5).Named("fair");
  ForEach(toss, [&] { If(fair, [&] { ConstrainTrue(draw::Bernoulli(0.5) == heads[toss]); }); });
  const VariableArray<bool> seen(toss);
  ForEach(toss, [&] { seen[toss] = draw::Bernoulli(bias); });
  seen.Observe({true, true});
  InferenceEngine engine;

  engine.Infer<Bernoulli>(fair);
  std::string page = ReportOf(engine);
  CHECK(Has(page, "<th>true<td>0.2<td"));  // 1/4 against 1.
  CHECK(Has(page, ">toss × 2</text>"));
  CHECK(Has(page, ">if fair</text>"));
  CHECK(Has(page, "If(fair, ") == std::filesystem::exists(__FILE__));  // The path may be relative.
  CHECK(!Has(page, "constexpr const char* kLevels"));                  // Only the lines of the model.
  CheckLinks(page);

  engine.Infer<Beta>(bias);
  CHECK(Has(ReportOf(engine), "0.3684 to 0.983"));  // The cube roots of 0.05 and 0.95.
  const auto shares = draw::Dirichlet(Vector{3, 1});
  engine.Infer<Dirichlet>(shares);
  CHECK(Has(ReportOf(engine), "<th>0<td>0.75<td>0.194<td>0.3684 to 0.983"));
}

TEST_CASE("A sampled variable is shown with its draws") {
  const Variable<double> x = draw::Gaussian(0, 1).Named("x");
  InferenceEngine engine({.algorithm = Algorithm::kNoUTurnSampling});
  engine.Infer<Gaussian>(x);
  const std::string page = ReportOf(engine);
  CHECK(Has(page, "<polyline"));
  CHECK(Has(page, "Greatest R-hat"));
  CHECK(engine.Report().samples > 0);
}

TEST_CASE("Convergence is plotted by decades, and a long history keeps its peaks") {
  const std::string plot = report::ConvergencePlot(std::vector{HUGE_VAL, 1.0, 0.1, 0.01, 0.001});
  CHECK(Has(plot, R"(<polyline points="25.0,25 50.0,50 75.0,75 100.0,100 "/>)"));
  CHECK(Has(plot, "<span>0.001</span><span>10</span>"));
  std::vector<double> changes(100'000, 1e-3);
  changes[54'321] = 500;
  CHECK(Has(report::ConvergencePlot(changes), "<span>0.001</span><span>1000</span>"));
  CHECK(report::ConvergencePlot(changes).size() < 10'000);
  CHECK(report::ConvergencePlot(std::vector{1.0}) == "");
}

TEST_CASE("A million elements make a small page with the extremes") {
  const Range row(1'000'000);
  std::vector<double> centres(1'000'000);
  centres[123'456] = 50;
  const auto centre = Observed(centres, row);
  const auto x = VariableArray<double>(row).Named("x");
  ForEach(row, [&] { x[row] = draw::Gaussian(centre[row], 1); });
  InferenceEngine engine;
  engine.Infer<Gaussian>(x[0]);
  const std::string page = ReportOf(engine);
  CHECK(Has(page, "<th>123456<td>50<td>1<td>"));
  CHECK(page.size() < 100'000);
}

TEST_CASE("Of a network too large to draw, the page shows what is near the question") {
  const CommandFolder folder("network");
  folder.Write("chain.bif", Chain(3000));
  folder.Output({"chain.bif", "--query", "n2000", "--evidence", "n1999=b", "--report", "page.html"});
  const std::string page = folder.Read("page.html").value_or("");
  CHECK(Has(page, "<th>b<td>0.8<td"));
  CHECK(Has(page, "Of 3000 nodes, these are the 1200 nearest"));
  CHECK(Has(page, ">n2500</text>"));
  CHECK(!Has(page, ">n500</text>"));
  CHECK(page.size() < 1'000'000);
  CheckRefusal(folder.Run({"chain.bif", "--report", "chain.bif"}), 1, "error: cannot write chain.bif: it is an input");
}

TEST_CASE("In a browser, names stay text") {
  const CommandFolder folder("network");
  folder.Write("odd.xml", R"(<BIF VERSION="0.3"><NETWORK><NAME>odd</NAME>
<VARIABLE><NAME>&lt;u&gt;"\N&amp;lt;</NAME><OUTCOME>"&gt;&lt;script&gt;</OUTCOME><OUTCOME>é</OUTCOME></VARIABLE>
<DEFINITION><FOR>&lt;u&gt;"\N&amp;lt;</FOR><TABLE>0.25 0.75</TABLE></DEFINITION></NETWORK></BIF>)");
  folder.Output({"odd.xml", "--report", "page.html"});
  const Result browser = folder.RunInShell(
      fmt::format("HOME=$PWD timeout 120 chromium --headless --disable-gpu --disable-quic --no-first-run "
                  "--disable-background-networking --disable-component-update --disable-sync --user-data-dir=profile "
                  "{} --dump-dom \"file://$PWD/page.html\" >out",
                  geteuid() == 0 ? "--no-sandbox" : ""),  // It cannot start as root otherwise.
      {});
  INFO(browser.err);
  REQUIRE(browser.status == 0);
  CHECK(Has(browser.out, R"(<h3>&lt;u&gt;"\N&amp;lt; <small>)"));
  CHECK(Has(browser.out, R"(>&lt;u&gt;"\N&amp;lt;</text>)"));
  CHECK(Has(browser.out, "<th>é</th><td>0.75</td>"));
  CHECK(!Has(browser.out, "</u>"));
  CHECK(!Has(browser.out, "</script>"));
}

}  // namespace
}  // namespace modelc::testing
