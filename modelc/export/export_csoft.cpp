#include "modelc/export/export_csoft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "modelc/export/literal.hpp"
#include "modelc/export/variations.hpp"
#include "modelc/export/write_files.hpp"
#include "modelc/exported_csoft.hpp"

namespace modelc::csoft {
namespace {

using detail::Field;

/// Other outlines of the data are tried until there are this many programs, or tries.
constexpr std::size_t kEnoughPrograms = 64;
constexpr int kEnoughVariations = 128;

/// The words of an expression outside its subscripts, with a number if a field has that name already.
std::string FieldName(std::string_view text, const std::vector<Field>& fields) {
  std::string stem(text);
  if (!detail::IsFreeName(stem)) {
    stem.clear();
    int depth = 0;
    for (const char c : text) {
      depth += static_cast<int>(c == '[') - static_cast<int>(c == ']');
      if (depth == 0 && c != '_' && detail::IsFreeName({'a', c})) {
        stem += c;
      } else if (!stem.empty() && !stem.ends_with('_')) {
        stem += '_';
      }
    }
    if (stem.ends_with('_')) stem.pop_back();
    if (!detail::IsFreeName(stem)) stem = stem.empty() ? "value" : "value_" + stem;
  }
  std::string name = stem;
  for (int number = 2; std::ranges::count(fields, name, &Field::name) > 0; ++number)
    name = fmt::format("{}{}{}", stem, stem.ends_with('_') ? "" : "_", number);
  return name;
}

/// Its own spelling may name types that only the model's source knows.
std::string TypeOf(const Parameter& parameter) {
  constexpr std::array kElements{"bool", "int", "double", "std::string"};
  std::string type = kElements[static_cast<std::size_t>(parameter.element)];
  if (parameter.optional) type = fmt::format("std::optional<{}>", type);
  for (const int extent : std::views::reverse(parameter.extents))
    type = extent < 0 ? detail::NestedType(type, 1) : fmt::format("std::array<{}, {}>", type, extent);
  return parameter.has_default ? fmt::format("std::optional<{}>", type) : type;
}

detail::Interface InterfaceOf(const std::string& name, const std::vector<Parameter>& parameters,
                              const std::vector<detail::Calls>& results) {
  detail::Interface interface{.name = name, .header = "exported_csoft.hpp", .holder = "ExportedCsoft"};
  std::vector<std::string>& body = interface.body;
  body.emplace_back("modelc::csoft::Inputs values;");
  for (const Parameter& parameter : parameters) {
    const std::string field = FieldName(parameter.name, interface.inputs);
    interface.inputs.push_back({TypeOf(parameter), field});
    const std::string key = detail::Literal(parameter.name);
    body.push_back(parameter.has_default ? fmt::format("if (inputs.{0}) values.emplace({1}, *inputs.{0});", field, key)
                                         : fmt::format("values.emplace({}, inputs.{});", key, field));
  }

  body.emplace_back("static const std::vector<modelc::detail::SeriesKey> kKeys{");
  for (const detail::Calls& calls : results) {
    const auto key = detail::SeriesKey::Of(calls[0]);
    body.push_back(fmt::format("    {{{}, {}, {}, {}, {}}},", detail::Literal(key.name), key.line, key.column, key.rank,
                               key.family));
  }
  body.insert(body.end(), {"};", "auto calls = model_.Run(values, kKeys, where);"});

  constexpr std::array kFamilies{"Gaussian", "Bernoulli", "csoft::Integer", "VectorGaussian", "Dirichlet", "Wishart"};
  static_assert(kFamilies.size() == std::variant_size_v<decltype(Series::posteriors)>);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto key = detail::SeriesKey::Of(results[i][0]);
    const std::string family = fmt::format("modelc::{}", kFamilies[key.family]);
    const std::string field = FieldName(key.name, interface.posteriors);
    interface.posteriors.push_back({detail::NestedType(family, key.rank), field});
    body.push_back(
        fmt::format("posteriors.{} = modelc::detail::Unpack<{}, {}>(calls[{}]);", field, family, key.rank, i));
  }
  return interface;
}

}  // namespace

void Export(std::string_view translation, Inputs example, const EngineOptions& options,
            const Destination& destination) {
  // The exported class takes plain integers.
  for (auto& [name, input] : example) input.categories = nullptr;
  std::vector<Parameter> parameters;
  std::vector<detail::Calls> results;
  const auto ask = [&](const EngineOptions& rehearsing, const detail::Repertoire& so_far) {
    Program program(translation, rehearsing);
    parameters = program.Parameters();
    // What an engine computes along with an answer depends on what was asked before, even in the run before.
    const auto run_twice = [&](const Inputs& inputs) {
      program.Run(inputs);
      return program.Run(inputs);
    };
    results = detail::GroupCalls(run_twice(example));
    int tries = 0;
    ForEachVariation(parameters, example, [&](const Inputs& inputs) {
      try {
        run_twice(inputs);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): such data needs no program.
      }
      return ++tries < kEnoughVariations && so_far.programs.size() < kEnoughPrograms;
    });
  };
  const detail::Repertoire repertoire = detail::Rehearse(options, destination.states, ask, {});
  detail::WriteFiles(destination.path, InterfaceOf(destination.name, parameters, results), translation, repertoire, {});
}

}  // namespace modelc::csoft
