#include "cli/named_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "cli/data_categories.hpp"
#include "csv/rows.hpp"
#include "modelc/network/names.hpp"

namespace modelc::cli {
namespace {

using csoft::Input;
using csoft::Parameter;
using network::Quoted;
using Texts = std::vector<std::string>;

const Parameter& Require(const char* option, const std::string& name, std::span<const Parameter> parameters) {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found != parameters.end()) return *found;
  std::vector<std::string_view> names;
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);
  throw ValueError({}, fmt::format("{} names {}, which is no parameter of the model", option, Quoted(name)),
                   network::Suggestion(name, names));
}

Input Setting(const Parameter& parameter, const std::string& text) try {
  if (!parameter.extents.empty()) throw csv::InputError(0, "it is an array", "give it in a file, with --data");
  Values value(parameter, /*is_category=*/false);
  NumberReader numbers(0);
  value.AddText(text, numbers);
  if (!numbers.comma.first.empty() && !numbers.comma.certain) {
    throw csv::InputError(0, "the comma in " + Quoted(text) + " may be a decimal mark or a separator of thousands",
                          "write a decimal point, or leave the comma out");
  }
  if (!value.names.empty()) throw csv::InputError(0, Quoted(text) + " is not a number", "give a whole number");
  return std::move(value.input);
} catch (const csv::InputError& error) {
  throw ValueError({}, fmt::format("--set {}: {}", parameter.name, error.cause), error.fix);
}

/// A table whose rows have one value of each column.
Input SideBySide(const std::vector<Input>& columns, const Parameter& parameter) {
  const std::size_t rows = columns[0].lengths.at(0).at(0);
  if (std::ranges::any_of(columns, [&](const Input& each) {
        return each.lengths != columns[0].lengths || each.is_part != columns[0].is_part;
      }))
    throw SizeError({}, fmt::format("the columns of '{}' differ in length", parameter.name), "take them from one file");
  Input table = columns[0];
  table.lengths = {{rows}, std::vector(rows, columns.size())};
  const auto weave = [&](auto member) {
    (table.*member).clear();
    for (std::size_t row = 0; row < (columns[0].*member).size(); ++row) {
      for (const Input& column : columns) (table.*member).push_back((column.*member)[row]);
    }
  };
  weave(&Input::bools);
  weave(&Input::ints);
  weave(&Input::reals);
  weave(&Input::texts);
  weave(&Input::present);
  return table;
}

/// Has BindData read each chosen column as a parameter of its own.
class Binder {
 public:
  Binder(std::span<const Parameter> parameters, const Sources& sources) : parameters_(parameters), sources_(sources) {
    for (const auto& [name, text] : sources.settings) Require("--set", name, parameters);
    for (const auto& [name, columns] : sources.columns) AddColumns(Require("--column", name, parameters), columns);
    for (const Parameter& parameter : parameters) {
      if (sources.columns.contains(parameter.name) || sources.settings.contains(parameter.name)) continue;
      // A column that was chosen for one parameter does not fill another that can do without.
      if (!parameter.has_default || !IsRead(parameter.name)) Add(parameter.name, parameter);
    }
  }

  csoft::Inputs Bind(std::span<const std::string> files, const DataOptions& given,
                     std::span<const Numbering> numberings) {
    DataOptions options = given;
    options.categories = ColumnsOf(given.categories);
    options.apart = ColumnsOf(given.apart);
    for (Texts& list : options.same) list = ColumnsOf(list);
    Texts named;
    for (const Numbering& numbering : numberings) {
      for (const std::string& name : numbering.parameters) {
        if (columns_.contains(name)) std::ranges::copy(columns_[name], std::back_inserter(named));
      }
    }
    for (Texts* list : {&options.categories, &options.apart}) list->insert(list->end(), named.begin(), named.end());
    for (const auto& [name, columns] : columns_) {
      const bool is_integer = Require("", name, parameters_).element == Parameter::Element::kInt;
      if (is_integer && columns.size() > 1 && std::ranges::count(named, columns[0]) == 0)
        options.same.push_back(columns);
    }
    csoft::Inputs read = BindData(read_, files, options);
    for (const Numbering& numbering : numberings) {
      std::vector<Input*> members;
      for (const std::string& column : ColumnsOf(numbering.parameters)) {
        if (read.contains(column) && read[column].categories) members.push_back(&read[column]);
      }
      ExtendNumbering(members, numbering.names);
    }
    return Gather(std::move(read));
  }

 private:
  bool IsRead(const std::string& column) const { return std::ranges::count(read_, column, &Parameter::name) > 0; }

  void Add(const std::string& owner, Parameter column) {
    if (IsRead(column.name))
      throw ValueError({}, fmt::format("the column {} would be read twice", Quoted(column.name)),
                       "give each parameter columns of its own with --column");
    columns_[owner].push_back(column.name);
    read_.push_back(std::move(column));
  }

  void AddColumns(const Parameter& parameter, const Texts& columns) {
    const bool is_table = parameter.extents.size() == 2;
    if (columns.empty() || (!is_table && columns.size() > 1)) {
      throw ValueError({}, fmt::format("--column gives '{}' {} columns", parameter.name, columns.size()), "name one");
    }
    for (const std::string& name : columns) {
      Parameter column = parameter;
      column.name = name;
      column.has_default = false;
      column.where = {};
      if (is_table) column.extents.pop_back();
      Add(parameter.name, std::move(column));
    }
  }

  Texts ColumnsOf(const Texts& names) const {
    Texts all;
    for (const std::string& name : names) {
      const auto found = columns_.find(name);
      std::ranges::copy(found != columns_.end() ? found->second : Texts{name}, std::back_inserter(all));
    }
    return all;
  }

  csoft::Inputs Gather(csoft::Inputs read) const {
    csoft::Inputs inputs;
    for (const Parameter& parameter : parameters_) {
      const std::string& name = parameter.name;
      if (sources_.settings.contains(name)) inputs[name] = Setting(parameter, sources_.settings.at(name));
      if (!columns_.contains(name) || !read.contains(columns_.at(name)[0])) continue;
      std::vector<Input> columns;
      for (const std::string& column : columns_.at(name)) columns.push_back(std::move(read.at(column)));
      const bool is_woven = sources_.columns.contains(name) && parameter.extents.size() == 2;
      inputs[name] = is_woven ? SideBySide(columns, parameter) : std::move(columns[0]);
    }
    return inputs;
  }

  std::span<const Parameter> parameters_;
  const Sources& sources_;
  std::vector<Parameter> read_;
  std::map<std::string, Texts> columns_;  // By parameter: the names in `read_` that make it up.
};

}  // namespace

csoft::Inputs BindNamedData(std::span<const Parameter> parameters, std::span<const std::string> files,
                            const DataOptions& options, const Sources& sources, std::span<const Numbering> numberings) {
  return Binder(parameters, sources).Bind(files, options, numberings);
}

}  // namespace modelc::cli
