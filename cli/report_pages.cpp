#include "cli/report_pages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "cli/progress.hpp"

namespace modelc::cli {
namespace {

report::Estimate EstimateOf(const csoft::Row& row) {
  if (std::holds_alternative<std::vector<Bernoulli>>(row.series.posteriors))
    return report::EstimateOf(Bernoulli(std::clamp(row.mean, 0.0, 1.0)));
  if (row.probabilities != nullptr) return report::EstimateOf(*row.probabilities, row.series.lowest);
  if (row.sample != nullptr) return report::EstimateOf(*row.sample);
  return report::EstimateOf(Gaussian(Unchecked{}, row.mean, row.variance));
}

report::Method MethodOf(const csoft::SamplingReport& sampling, std::span<const csoft::Series> results) {
  report::Method method{
      .title = "the whole model",
      .report = {.algorithm = sampling.method,
                 .converged = std::ranges::all_of(results, [](const auto& each) { return each.report.converged; }),
                 .effective_samples = sampling.effective_samples,
                 .reason = sampling.reason,
                 .samples = sampling.samples}};
  if (!std::isnan(sampling.log_evidence)) {
    method.facts.emplace_back("Log evidence", fmt::format("{:.6g}, with an error of {:.2g}", sampling.log_evidence,
                                                          sampling.log_evidence_error));
  }
  return method;
}

}  // namespace

ModelPage::ModelPage(csoft::Program& program) : program_(program) {
  page_.files = program.Files();
  page_.title = std::filesystem::path(page_.files.at(0)).filename();
  program.on_answer = [this](InferenceEngine& engine, std::span<const csoft::Series> results) {
    const std::string& source = engine.GeneratedSource();
    const std::vector<PassDump> graph = source.empty() ? engine.Passes() : std::vector<PassDump>();  // Of a sampler.
    auto method = std::ranges::find_if(page_.methods, [&](const report::Method& each) {
      return each.generated == source && (graph.empty() || each.passes.at(0).text == graph[0].text);
    });
    if (method == page_.methods.end()) method = page_.methods.insert(method, report::MethodOf(engine));
    for (const csoft::Series& series : results) {
      method->title += (method->title.empty() ? "" : ", ") + series.name;
      // One program may answer some questions exactly and others not. The page tells of the worst.
      const bool converged = method->report.converged && series.report.converged;
      if (method->report.exact && !series.report.exact) method->report = series.report;
      method->report.converged = converged;
    }
  };
}

std::string ModelPage::Html(std::span<const csoft::Series> results) {
  ShowProgress("writing the report");
  if (const csoft::SamplingReport* sampling = program_.Sampling()) page_.methods = {MethodOf(*sampling, results)};
  for (const csoft::Series& series : results) page_.quantities.emplace_back(series.name, series.where);
  bool has_moments = false;
  csoft::ForEachRow(results, [&](const csoft::Row& row) {
    page_.quantities[&row.series - results.data()].Add(row.mean, [&] {
      report::Estimate estimate = EstimateOf(row);
      estimate.label = fmt::format("{}", fmt::join(row.index, ", "));
      has_moments |= estimate.states.empty() && row.sample == nullptr;
      return estimate;
    });
  });
  if (has_moments)
    page_.notes.emplace_back("A real that was not sampled is drawn as the Gaussian with its mean and variance.");
  page_.LinkByName();
  return page_.Html();
}

std::string NetworkPage(const std::string& file, NetworkEngine& engine, const Evidence& evidence,
                        const std::vector<int>& queries) {
  const Location nowhere;
  const Network& network = engine.Structure();
  report::Page page{.title = std::filesystem::path(file).filename()};
  report::Method method{.report = {.exact = true}, .diagram = report::DiagramOf(network)};
  std::vector<report::Diagram::Node>& nodes = method.diagram.nodes;
  const bool asks_all = queries.size() == network.nodes.size();
  const std::vector<Discrete> all = asks_all ? engine.Marginals(nowhere) : std::vector<Discrete>();
  for (const int node : queries) {
    const Discrete marginal = asks_all ? all[node] : engine.Marginal(node, nowhere);
    if (method.report.exact) method.report = engine.Report();
    nodes[node].quantity = static_cast<int>(page.quantities.size());
    nodes[node].is_focus = !asks_all;
    page.quantities.emplace_back(network.nodes[node].name, nowhere).Add(marginal.Mean(), [&] {
      return report::EstimateOf(marginal, 0, network.nodes[node].states);
    });
  }
  method.passes = engine.Passes();
  method.generated = engine.GeneratedSource();

  std::vector<std::string> findings;
  const auto shade = [&](int node, const std::string& state) {
    nodes[node].kind = report::Diagram::Node::Kind::kObserved;
    nodes[node].is_focus = true;
    findings.push_back(nodes[node].tip = fmt::format("{} is {}", network.nodes[node].name, state));
  };
  for (const Finding finding : evidence.findings)
    shade(finding.node, network.nodes[finding.node].states[finding.state]);
  for (const auto& [node, likelihoods] : evidence.likelihoods)
    shade(node, fmt::format("weighted by {}", fmt::join(likelihoods, ", ")));
  if (!findings.empty()) page.notes.push_back(fmt::format("Evidence: {}.", fmt::join(findings, "; ")));
  method.facts = {{"Nodes", std::to_string(network.nodes.size())},
                  {"Log evidence", fmt::format("{:.6g}", engine.LogEvidence(nowhere))}};
  page.methods.push_back(std::move(method));
  return page.Html();
}

}  // namespace modelc::cli
