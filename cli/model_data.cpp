#include "cli/model_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "cli/data_categories.hpp"
#include "cli/data_readers.hpp"
#include "cli/output.hpp"
#include "csv/cells.hpp"
#include "modelc/network/names.hpp"

namespace modelc::cli {
namespace {

using csoft::Parameter;
using network::Quoted;

void CheckOption(const char* option, std::span<const std::string> names, std::span<const Parameter> parameters) {
  std::vector<std::string_view> integers;
  for (const Parameter& parameter : parameters) {
    if (parameter.element == Parameter::Element::kInt) integers.push_back(parameter.name);
  }
  for (const std::string& name : names) {
    if (std::ranges::count(integers, name) > 0) continue;
    throw ValueError({}, fmt::format("{} names {}, which is no integer parameter of Model", option, Quoted(name)),
                     integers.empty() ? "leave the option out" : network::Suggestion(name, integers));
  }
}

bool IsJson(std::filesystem::path path, std::string_view start) {
  if (csv::IsOneOf(path.extension().string(), {".gz"})) path.replace_extension();
  network::Word text{start};
  const std::optional<network::Word> first = network::TakeWord(text);
  return csv::IsOneOf(path.extension().string(), {".json"}) || (first && first->text.starts_with('{'));
}

/// Opens the largest CSV file, and returns its path.
const std::string& OpenLargest(std::span<const std::string> files, std::optional<SplitFile>& largest) {
  namespace fs = std::filesystem;
  std::vector<const std::string*> paths;
  for (const std::string& file : files) {
    if (std::error_code ignored; file == "-" || (fs::exists(file, ignored) && !fs::is_regular_file(file, ignored)))
      throw FileError({}, Quoted(file) + " is no file that every rank can read", "give --data the path of a file");
    paths.push_back(&file);
  }
  std::ranges::sort(paths, std::greater(), [](const std::string* path) {
    std::error_code missing;
    return fs::file_size(*path, missing);
  });
  for (const std::string* path : paths) {
    if (!IsJson(*path, largest.emplace(*path).Start())) return *path;
  }
  throw FileError({}, "ranks split the rows of a CSV file, and --data names none",
                  "give the large arrays as the columns of one, or run without mpirun");
}

/// Throws if the parameter needs a value. `others` are the names in the files that no parameter has taken.
void ReportAbsent(const Parameter& parameter, std::span<const std::string> files, std::span<const std::string> others) {
  const std::vector<std::string_view> nearest =
      network::Nearest(parameter.name, std::vector<std::string_view>(others.begin(), others.end()));
  if (parameter.has_default) {
    if (nearest.empty() || !network::IsSlip(nearest[0], parameter.name)) return;
    return Warn(
        fmt::format("'{}' keeps its default, and {} in the data is ignored", parameter.name, Quoted(nearest[0])),
        "spell them alike if they are the same");
  }
  if (files.empty()) {
    throw ValueError(parameter.where, fmt::format("there is no data for '{}'", parameter.name),
                     "name a CSV or JSON file with --data, or give the parameter a default");
  }
  std::vector<std::string> quoted(nearest.size());
  std::ranges::transform(nearest, quoted.begin(), Quoted);
  throw ValueError(
      parameter.where, fmt::format("there is no column or field '{}' in {}", parameter.name, fmt::join(files, " or ")),
      quoted.empty() ? "add it, or give the parameter a default"
                     : fmt::format("add it, or choose its column with --column NAME=COLUMN; the nearest there: {}",
                                   fmt::join(quoted, ", ")));
}

}  // namespace

csoft::Inputs BindData(std::span<const Parameter> parameters, std::span<const std::string> files,
                       const DataOptions& options) {
  const Ranks& ranks = options.ranks;
  CheckOption("--category", options.categories, parameters);
  CheckOption("--apart", options.apart, parameters);
  for (const std::vector<std::string>& list : options.same) CheckOption("--same", list, parameters);

  std::vector<Values> values;
  for (const Parameter& parameter : parameters) {
    values.emplace_back(parameter, std::ranges::count(options.categories, parameter.name) > 0);
  }
  const auto is_absent = [](const Values& one) { return one.file.empty(); };
  std::vector<std::string> others;
  std::vector<std::string> unused_files;
  std::optional<SplitFile> largest;
  const std::string* split = ranks.Count() > 1 ? &OpenLargest(files, largest) : nullptr;
  for (const std::string& file : files) {
    const auto absent_before = std::ranges::count_if(values, is_absent);
    const std::string path = file == "-" ? "/dev/stdin" : file;
    std::vector<std::string> names;
    if (&file == split) {
      names = ReadCsvPart(*largest, values, options.decimal_mark, ranks);
    } else if (const network::Source source(path, {}); IsJson(file, source.Text().text)) {
      names = ReadJsonData(source, values);
    } else {
      names = ReadCsvData(source, values, options.decimal_mark);
    }
    others.insert(others.end(), names.begin(), names.end());
    if (std::ranges::count_if(values, is_absent) == absent_before) unused_files.push_back(network::Printable(path));
  }
  for (const Values& one : values) {
    if (is_absent(one)) ReportAbsent(one.Parameter(), files, others);
  }
  if (!unused_files.empty()) {
    throw FileError({}, unused_files[0] + ": no column or field has the name of a parameter of Model",
                    "name them as the parameters, or leave the file out");
  }

  NumberCategories(values, options);
  csoft::Inputs inputs;
  for (Values& one : values) {
    if (!is_absent(one)) inputs.emplace(one.Parameter().name, std::move(one.input));
  }
  return inputs;
}

}  // namespace modelc::cli
