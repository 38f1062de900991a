#pragma once

// Gathers the value of one parameter from the cells or the JSON values of a file.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cli/data_numbers.hpp"
#include "modelc/csoft_program.hpp"

namespace modelc::cli {

/// Replaces each integer, which is a position in `names`, by the number that `number_of` gives that name.
void Renumber(csoft::Input& input, const std::vector<std::string>& names,
              const std::function<int(const std::string&)>& number_of);

/// Its methods throw csv::InputError with no line, and the reader of the file adds the place.
class Values {
 public:
  /// `is_category` makes every text that is not empty a name.
  Values(const csoft::Parameter& parameter, bool is_category) : parameter_(&parameter), is_category_(is_category) {}

  const csoft::Parameter& Parameter() const { return *parameter_; }
  std::size_t Rank() const { return parameter_->extents.size(); }
  /// Whether a number has to come through AddText, as it is spelt.
  bool TakesText() const { return is_category_ || parameter_->element == csoft::Parameter::Element::kText; }
  bool IsDeclaredCategory() const { return is_category_; }

  /// Notes that a file has this parameter, which no other may have.
  void Claim(const std::string& file_name);
  void Reserve(std::size_t count);
  void AddText(std::string_view text, NumberReader& numbers);
  void AddNumber(double number);
  /// `spelling` is what stands for the missing value in the file.
  void AddMissing(std::string_view spelling);
  /// Notes the length of the next array at a depth.
  void AddLength(std::size_t depth, std::size_t length);
  /// Gives the ranks one list of names for a column that they have read in parts.
  void JoinParts(const Ranks& ranks);

  csoft::Input input;
  /// If the integers stand for names, those in the order in which they first came, which is how `input` numbers them.
  std::vector<std::string> names;
  std::string file;  ///< Empty until a file has this parameter.

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  void AddAnyText(std::string_view text, NumberReader& numbers);
  void AddInteger(std::string_view text, NumberReader& numbers);
  void AddName(std::string_view text);
  void MarkPresent();
  [[noreturn]] void FailAsMixed(std::string_view text) const;

  const csoft::Parameter* parameter_;
  bool is_category_;
  bool has_numbers_ = false;
  std::unordered_map<std::string, int, Hash, std::equal_to<>> positions_;  // In `names`, of each spelling.
};

}  // namespace modelc::cli
