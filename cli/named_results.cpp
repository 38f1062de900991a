#include "cli/named_results.hpp"

#include <algorithm>

namespace modelc::cli {
namespace {

using csoft::Series;

std::vector<Bernoulli> PartsOf(const Discrete& posterior, double /*variance*/) {
  std::vector<Bernoulli> states;
  states.reserve(posterior.Size());
  for (int state = 0; state < posterior.Size(); ++state) states.emplace_back(std::min(posterior[state], 1.0));
  return states;
}

template <typename Posterior>
  requires std::same_as<typename Posterior::ValueType, Vector>
std::vector<Gaussian> PartsOf(const Posterior& posterior, const Vector& variances) {
  const Vector means = posterior.Mean();
  std::vector<Gaussian> entries;
  entries.reserve(means.Size());
  for (int i = 0; i < means.Size(); ++i) entries.emplace_back(Unchecked{}, means[i], variances[i]);
  return entries;
}

/// Gives the entries of a vector, or the states of an integer, an index.
void Spread(Series& series) {
  const auto spread = [&](const auto& all) {
    if constexpr (requires { PartsOf(all[0], all[0].Variance()); }) {
      decltype(PartsOf(all[0], all[0].Variance())) parts;
      std::vector<int> indices;
      for (std::size_t position = 0; position < all.size(); ++position) {
        const std::vector<int> outer = IndicesOf(series, position);
        int inner = series.lowest;
        for (const auto& part : PartsOf(all[position], series.VarianceOf(all[position], position))) {
          parts.push_back(part);
          indices.insert(indices.end(), outer.begin(), outer.end());
          indices.push_back(inner++);
        }
      }
      series.indices = std::move(indices);
      series.names.emplace_back();
      series.samples.clear();
      series.variances.clear();
      series.posteriors = std::move(parts);
    }
  };
  std::visit(spread, series.posteriors);
}

}  // namespace

std::vector<int> IndicesOf(const Series& series, std::size_t position) {
  const std::size_t rank = series.names.size();
  if (series.indices.empty()) return std::vector(rank, static_cast<int>(position));
  return {series.indices.data() + position * rank, series.indices.data() + (position + 1) * rank};
}

std::vector<Series> NameResults(std::vector<Series> results, const Directives& directives, const csoft::Inputs& inputs,
                                const Sources& sources, bool is_sampled) {
  if (directives.shown.empty()) return results;
  std::erase_if(results, [&](const Series& series) { return !directives.shown.contains(series.name); });
  for (Series& series : results) {
    const std::vector<std::string>& labels = directives.shown.at(series.name);
    series.shared_loops = 0;
    if (labels.size() > series.names.size() && !is_sampled) Spread(series);
    std::ranges::fill(series.names, nullptr);
    for (std::size_t i = 0; i < std::min(labels.size(), series.names.size()); ++i) {
      const auto input = inputs.find(labels[i]);
      const auto columns = sources.columns.find(labels[i]);
      if (input != inputs.end()) series.names[i] = input->second.categories;
      if (!series.names[i] && columns != sources.columns.end())
        series.names[i] = std::make_shared<const std::vector<std::string>>(columns->second);
    }
  }
  return results;
}

}  // namespace modelc::cli
