#include "cli/model_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <sstream>
#include <utility>
#include <vector>

namespace modelc::cli {
namespace {

using csoft::Row;
using csoft::Series;
using Texts = std::vector<std::string>;

std::vector<double> QuantilesOf(const Row& row) { return row.sample->Quantiles({0.05, 0.25, 0.5, 0.75, 0.95}); }

std::string NameOf(Algorithm algorithm) { return (std::ostringstream() << algorithm).str(); }

/// The few most probable values of an integer, each with its probability.
std::string Likeliest(const Row& row) {
  constexpr int kMostShown = 3;
  const Discrete& probabilities = *row.probabilities;
  std::vector<int> states(probabilities.Size());
  std::iota(states.begin(), states.end(), 0);
  std::erase_if(states, [&](int state) { return probabilities[state] == 0; });
  // Rounding must not choose between values that are equally probable.
  std::ranges::sort(states, {}, [&](int state) { return std::pair(-static_cast<float>(probabilities[state]), state); });
  Texts parts;
  for (int i = 0; i < std::min<int>(kMostShown, states.size()); ++i) {
    parts.push_back(fmt::format("{}: {:.3g}", row.series.lowest + states[i], probabilities[states[i]]));
  }
  if (states.size() > kMostShown) parts.emplace_back("...");
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// One line for each way in which answers came about, with the names that it gave if there are several.
std::string Footer(std::span<const Series> results) {
  std::vector<std::pair<std::string, Texts>> ways;
  for (const Series& series : results) {
    if (!IsInferred(series.report)) continue;
    const std::string way = Describe(series.report);
    auto found = std::ranges::find(ways, way, &std::pair<std::string, Texts>::first);
    if (found == ways.end()) found = ways.emplace(ways.end(), way, Texts());
    if (std::ranges::count(found->second, series.name) == 0) found->second.push_back(series.name);
  }
  std::string text;
  for (const auto& [way, names] : ways) {
    text += ways.size() == 1 ? fmt::format("answer: {}\n", way) : fmt::format("{}: {}\n", fmt::join(names, ", "), way);
  }
  return PrintableLines(text);
}

std::string AsTable(std::span<const Series> results, const csoft::SamplingReport* sampling) {
  std::vector<Texts> rows = {{"name", "index", "mean", "variance", ""}};
  if (sampling != nullptr) rows[0].insert(rows[0].end() - 1, {"error", "5%", "50%", "95%"});
  bool indexed = false;
  csoft::ForEachRow(results, [&](const Row& row) {
    indexed |= !row.index.empty();
    if (row.probabilities != nullptr) rows[0].back() = "most probable";
    rows.push_back({row.series.name, fmt::format("{}", fmt::join(row.index, ", ")), fmt::format("{:.6g}", row.mean),
                    fmt::format("{:.6g}", row.variance), row.probabilities != nullptr ? Likeliest(row) : ""});
    if (sampling == nullptr) return;
    const auto quantile = [all = QuantilesOf(row)](std::size_t i) { return fmt::format("{:.4g}", all[i]); };
    rows.back().insert(rows.back().end() - 1,
                       {fmt::format("{:.2g}", row.sample->error), quantile(0), quantile(2), quantile(4)});
  });
  if (!indexed) {
    for (Texts& row : rows) row.erase(row.begin() + 1);
  }
  return Aligned(std::move(rows)) + (sampling != nullptr ? PrintableLines(Describe(*sampling)) : Footer(results));
}

/// The fields that name a row. Several indices are a CSV record, in one field.
std::string CsvName(const Row& row) {
  std::string index;
  for (std::size_t i = 0; i < row.index.size(); ++i) {
    index.append(i > 0 ? "," : "") += row.index.size() == 1 ? row.index[i] : CsvQuoted(row.index[i]);
  }
  return CsvField(row.series.name) + "," + CsvField(index);
}

std::string AsCsv(std::span<const Series> results, bool sampled) {
  std::string text =
      fmt::format("name,index,mean,variance{}\n", sampled ? ",error,effective_samples,q5,q25,q50,q75,q95" : "");
  csoft::ForEachRow(results, [&](const Row& row) {
    const auto out = std::back_inserter(text);
    fmt::format_to(out, "{},{},{}", CsvName(row), row.mean, row.variance);
    if (sampled)
      fmt::format_to(out, ",{},{},{}", row.sample->error, row.sample->effective_samples,
                     fmt::join(QuantilesOf(row), ","));
    text += '\n';
  });
  return text;
}

std::string AsJson(std::span<const Series> results, const csoft::SamplingReport* sampling) {
  // What every row of a series starts and ends with.
  Texts starts;
  Texts ends;
  for (const Series& series : results) {
    const InferenceReport& report = series.report;
    const bool inferred = IsInferred(report) || sampling != nullptr;
    const std::string algorithm = NameOf(sampling != nullptr ? sampling->method : report.algorithm);
    starts.push_back(fmt::format(R"({{"name": {}, "line": {})", JsonString(series.name), series.where.line));
    ends.push_back(fmt::format(R"("algorithm": {}, "exact": {}, "converged": {}}})",
                               inferred ? JsonString(algorithm) : "null", !inferred || report.exact,
                               !inferred || report.converged));
  }
  std::string text = "[";
  csoft::ForEachRow(results, [&](const Row& row) {
    const std::size_t series = &row.series - results.data();
    Texts index(row.index.begin(), row.index.end());
    for (std::size_t i = 0; i < row.series.names.size(); ++i) {
      if (row.series.names[i]) index[i] = JsonString(index[i]);
    }
    const auto out = std::back_inserter(text);
    fmt::format_to(out, R"({}{}, "index": [{}], "mean": {}, "variance": {}, )", text.size() == 1 ? "\n  " : ",\n  ",
                   starts[series], fmt::join(index, ", "), JsonNumber(row.mean), JsonNumber(row.variance));
    if (row.probabilities != nullptr) {
      fmt::format_to(out, R"("lowest": {}, "probabilities": [{}], )", row.series.lowest,
                     fmt::join(row.probabilities->Probs(), ", "));
    }
    if (row.sample != nullptr) {
      fmt::format_to(out, R"("error": {}, "effective_samples": {}, "quantiles": [{}], "log_evidence": {}, )",
                     JsonNumber(row.sample->error), JsonNumber(row.sample->effective_samples),
                     fmt::join(QuantilesOf(row), ", "),
                     JsonNumber(sampling != nullptr ? sampling->log_evidence : std::nan("")));
    }
    text += ends[series];
  });
  return text + "]\n";
}

}  // namespace

std::string FormatResults(std::span<const Series> results, Format format, const csoft::SamplingReport* sampling) {
  if (format == Format::kCsv) return AsCsv(results, sampling != nullptr);
  return format == Format::kJson ? AsJson(results, sampling) : AsTable(results, sampling);
}

std::string FormatDraws(std::span<const Series> results) {
  std::string text = "name,index,value,weight\n";
  csoft::ForEachRow(results, [&](const Row& row) {
    const std::string name = CsvName(row);
    for (std::size_t i = 0; row.sample != nullptr && i < row.sample->values.size(); ++i)
      fmt::format_to(std::back_inserter(text), "{},{},{}\n", name, row.sample->values[i], row.sample->weights[i]);
  });
  return text;
}

std::string Describe(const csoft::SamplingReport& report) {
  const std::string evidence = std::isnan(report.log_evidence)
                                   ? ""
                                   : fmt::format("log evidence: {:.6g}, with an error of {:.2g}\n", report.log_evidence,
                                                 report.log_evidence_error);
  return fmt::format("answer: sampled, by {}; {} samples are worth at least {:.0f}\n{}why: {}\n", NameOf(report.method),
                     report.samples, report.effective_samples, evidence, report.reason);
}

std::string Describe(const InferenceReport& report) {
  std::string text = fmt::format("{}, by {}", report.exact ? "exact" : "approximate", NameOf(report.algorithm));
  if (report.r_hat > 0) {
    text += fmt::format(" with {:.0f} effective samples and R-hat {:.4g}", report.effective_samples, report.r_hat);
  } else if (report.samples > 0) {
    text += fmt::format(" with {:.0f} effective samples", report.effective_samples);
  } else if (!report.exact && report.sweeps > 1) {
    text += fmt::format(fmt::runtime(report.algorithm == Algorithm::kQuadrature ? " at {} points" : " in {} sweeps"),
                        report.sweeps);
  }
  return report.converged ? text : text + ", not converged";
}

}  // namespace modelc::cli
