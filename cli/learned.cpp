#include "cli/learned.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/data_values.hpp"
#include "cli/named_results.hpp"
#include "csv/rows.hpp"
#include "modelc/network/names.hpp"
#include "modelc/network/source.hpp"

namespace modelc::cli {
namespace {

using nlohmann::json;
using Texts = std::vector<std::string>;

constexpr int kVersion = 1;

std::string ModelName(const std::string& file) { return std::filesystem::path(file).stem(); }

json ToJson(double number) {
  if (std::isfinite(number)) return number;
  return std::isnan(number) ? "NaN" : (number > 0 ? "Inf" : "-Inf");
}

json ToJson(std::span<const double> numbers) {
  json list = json::array();
  for (const double number : numbers) list.push_back(ToJson(number));
  return list;
}

json ToJson(const Matrix& matrix) {
  json rows = json::array();
  for (int row = 0; row < matrix.Rows(); ++row)
    rows.push_back(ToJson(std::span(matrix.Data() + row * matrix.Columns(), matrix.Columns())));
  return rows;
}

json ToJson(const Vector& vector) { return ToJson(std::span(vector.Data(), vector.Size())); }

/// Null if the family has no such field.
template <typename Posterior>
json FieldOf(const Posterior& posterior, std::string_view field, int lowest) {
  if constexpr (std::is_same_v<Posterior, Discrete>) {
    if (field == "mean") return lowest + posterior.Mean();
    if (field == "probabilities") return ToJson(Vector(posterior.Probs()));
  } else if constexpr (std::is_same_v<Posterior, VectorGaussian>) {
    if (field == "covariance") return ToJson(posterior.Covariance());
  } else if constexpr (std::is_same_v<Posterior, Dirichlet>) {
    if (field == "counts") return ToJson(posterior.Counts());
  }
  return field == "mean" ? ToJson(posterior.Mean()) : json();
}

/// The field of every posterior, nested as they are indexed.
json FieldOf(const csoft::Series& series, std::string_view field) {
  json nested = json::array();
  const auto fill = [&](const auto& all) {
    for (std::size_t position = 0; position < all.size(); ++position) {
      json* place = &nested;
      for (const int index : IndicesOf(series, position)) {
        if (index < 0) return false;
        place = &(*place)[index];
      }
      *place = field == "variance" ? ToJson(series.VarianceOf(all[position], position))
                                   : FieldOf(all[position], field, series.lowest);
      if (place->is_null()) return false;
    }
    return true;
  };
  if (std::visit(fill, series.posteriors)) return nested;
  throw QueryError(
      series.where, fmt::format("Predict takes '{0}_{1}', but '{0}' has no {1} to save", series.name, field),
      "infer a whole array or a Vector, and take its mean and variance, covariance, counts or probabilities");
}

json OnlyValue(const csoft::Input& input) {
  if (!input.present.empty() && !input.present[0]) return nullptr;
  if (!input.bools.empty()) return static_cast<bool>(input.bools[0]);
  if (!input.ints.empty()) return input.ints[0];
  return input.reals.empty() ? json(input.texts.at(0)) : ToJson(input.reals[0]);
}

json NumberingsOf(const Lesson& lesson) {
  std::vector<Numbering> all;
  for (const auto& [name, input] : lesson.inputs) {
    if (!input.categories) continue;
    const auto holds_it = [&key = name](const Numbering& each) { return each.Holds(key); };
    if (std::ranges::any_of(all, holds_it)) continue;
    const auto directed = std::ranges::find_if(lesson.directives.numberings, holds_it);
    Numbering& numbering = all.emplace_back(directed != lesson.directives.numberings.end() ? *directed : Numbering());
    numbering.names = *input.categories;
    for (const auto& [other, value] : lesson.inputs) {
      if (value.categories == input.categories && !numbering.Holds(other)) numbering.parameters.push_back(other);
    }
  }
  json list = json::array();
  for (const Numbering& each : all) {
    if (each.is_saved) list.push_back({{"parameters", each.parameters}, {"names", each.names}});
  }
  return list;
}

/// The reverse of ToJson and OnlyValue.
void Fill(Values& values, const json& value, std::size_t depth) {
  if (depth < values.Rank()) {
    // A row of a jagged array that has no element is saved as null.
    if (!value.is_array() && !value.is_null()) throw csv::InputError(0, "it has too few levels of arrays", "");
    for (const json& element : value) Fill(values, element, depth + 1);
    values.AddLength(depth, value.size());
  } else if (value.is_null()) {
    values.AddMissing("null");
  } else if (values.TakesText()) {
    NumberReader numbers(0);
    values.AddText(value.get<std::string>(), numbers);
  } else if (value.is_string()) {
    const std::optional<double> number = network::ParseNumber(value.get<std::string>());
    if (!number) throw csv::InputError(0, "it holds text", "");
    values.AddNumber(*number);
  } else {
    values.AddNumber(value.is_boolean() ? static_cast<int>(value.get<bool>()) : value.get<double>());
  }
}

csoft::Input InputOf(const json& value, const csoft::Parameter& parameter, const network::Source& source) try {
  Values values(parameter, /*is_category=*/false);
  Fill(values, value, 0);
  return std::move(values.input);
} catch (const csv::InputError& error) {
  source.Fail(fmt::format("'{}' does not suit the type {}: {}", parameter.name, parameter.type, error.cause),
              "learn and save it again, with the model as it is now");
}

}  // namespace

std::string FormatLearned(const Lesson& lesson, std::span<const csoft::Parameter> wanted) {
  json file;
  Texts numbers;
  for (const auto& [name, input] : lesson.inputs) {
    if (!input.ints.empty() && !input.categories) numbers.push_back(name);
  }
  file["modelc"] = {{"version", kVersion},
                    {"model", ModelName(lesson.file)},
                    {"columns", lesson.sources.columns},
                    {"names", NumberingsOf(lesson)},
                    {"numbers", numbers}};
  for (const csoft::Parameter& parameter : wanted) {
    const std::string& name = parameter.name;
    const auto given = lesson.inputs.find(name);
    if (given != lesson.inputs.end() && parameter.extents.empty() && given->second.lengths.empty() &&
        !given->second.categories)
      file[name] = OnlyValue(given->second);
    const std::size_t split = name.rfind('_');
    const std::string field = split != std::string::npos ? name.substr(split + 1) : "";
    if (std::ranges::count(Texts{"mean", "variance", "covariance", "counts", "probabilities"}, field) == 0) continue;
    for (const csoft::Series& series : lesson.results) {
      if (series.name == name.substr(0, split)) file[name] = FieldOf(series, field);
    }
  }
  return file.dump(-1, ' ', /*ensure_ascii=*/false, json::error_handler_t::replace) + '\n';
}

Learned ReadLearned(const std::string& path, const std::string& model_file, std::span<const csoft::Parameter> wanted) {
  const network::Source source(path, {});
  Learned learned;
  try {
    const json file = json::parse(source.Text().text);
    const json& head = file.at("modelc");
    const auto version = head.at("version").get<double>();
    if (version != kVersion) {
      source.Fail(fmt::format("it has version {} of the format, and this release reads version {}", version, kVersion),
                  "use the release of modelc that saved it, or a later one");
    }
    if (const auto model = head.at("model").get<std::string>(); model != ModelName(model_file)) {
      source.Fail(fmt::format("it was learned by the model {}, not {}", network::Quoted(model),
                              network::Quoted(ModelName(model_file))),
                  R"(name that model; if it has been renamed, change "model" in this file)");
    }
    head.at("columns").get_to(learned.columns);
    head.at("numbers").get_to(learned.numbers);
    for (const json& each : head.at("names")) learned.numberings.push_back({each.at("parameters"), each.at("names")});
    for (const csoft::Parameter& parameter : wanted) {
      if (const auto value = file.find(parameter.name); value != file.end())
        learned.values.emplace(parameter.name, InputOf(*value, parameter, source));
    }
  } catch (const json::exception& error) {
    source.Fail(fmt::format("it is damaged, or was not written by --save ({})", error.what()),
                "give the file that 'modelc run --save' wrote");
  }
  return learned;
}

}  // namespace modelc::cli
