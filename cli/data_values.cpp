#include "cli/data_values.hpp"

#include <fmt/core.h>
#include <unicode/normalizer2.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "csv/cells.hpp"
#include "csv/rows.hpp"
#include "modelc/network/names.hpp"
#include "modelc/ranks/packing.hpp"

namespace modelc::cli {
namespace {

using Element = csoft::Parameter::Element;
using network::Quoted;

[[noreturn]] void Fail(const std::string& cause, const std::string& fix) { throw csv::InputError(0, cause, fix); }

[[noreturn]] void FailAsNumber(std::string_view text) {
  if (HasThousands(text)) {
    Fail(Quoted(text) + " has separators of thousands", "remove them, or pass --decimal point or --decimal comma");
  }
  Fail(Quoted(text) + " is not a number", "write a plain number, such as -12.5 or 1e-6, with no unit");
}

bool ReadDigits(std::string_view text, int& number) {
  if (text.empty() || text.size() > std::numeric_limits<int>::digits10) return false;
  for (const char c : text) {
    if (c < '0' || c > '9') return false;
    number = 10 * number + (c - '0');
  }
  return true;
}

std::string_view Trimmed(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  // Most cells start and end with a visible ASCII character.
  if (text.empty() || (static_cast<signed char>(text.front()) > ' ' && static_cast<signed char>(text.back()) > ' ')) {
    return text;
  }
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : std::initializer_list<std::string_view>{" ", "\t", "\r", "\n", kNoBreakSpace}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

/// In Unicode's composed form, so that text which looks the same is the same.
std::string Composed(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  const icu::UnicodeString decoded = icu::UnicodeString::fromUTF8(text);
  std::string composed;
  if (decoded.toUTF8String(composed) != text) Fail(Quoted(text) + " is not UTF-8", "save the file as UTF-8");
  composed.clear();
  UErrorCode status = U_ZERO_ERROR;
  if (const icu::Normalizer2* normalizer = icu::Normalizer2::getNFCInstance(status)) {
    normalizer->normalize(decoded, status).toUTF8String(composed);
  }
  if (U_FAILURE(status)) throw InternalError(fmt::format("ICU failed: {}", u_errorName(status)));
  return composed;
}

}  // namespace

void Renumber(csoft::Input& input, const std::vector<std::string>& names,
              const std::function<int(const std::string&)>& number_of) {
  std::vector<int> numbers(names.size());
  std::ranges::transform(names, numbers.begin(), number_of);
  for (std::size_t i = 0; i < input.ints.size(); ++i) {
    if (input.present.empty() || input.present[i]) input.ints[i] = numbers[input.ints[i]];
  }
}

void Values::Claim(const std::string& file_name) {
  if (!file.empty()) Fail(fmt::format("'{}' was already given in {}", parameter_->name, file), "keep one of the two");
  file = file_name;
}

void Values::Reserve(std::size_t count) {
  if (parameter_->element == Element::kInt) input.ints.reserve(count);
  if (parameter_->element == Element::kReal) input.reals.reserve(count);
}

void Values::AddText(std::string_view text, NumberReader& numbers) {
  // Plain digits in a column of integers need none of the checks below, which would take most of the time.
  if (int number = 0; has_numbers_ && ReadDigits(text, number)) {
    input.ints.push_back(number);
    return MarkPresent();
  }
  AddAnyText(text, numbers);
}

void Values::AddAnyText(std::string_view text, NumberReader& numbers) {
  text = Trimmed(text);
  if (text.empty()) return AddMissing(text);
  switch (parameter_->element) {
    case Element::kReal:
      if (const std::optional<double> number = numbers.Read(text); number && !std::isnan(*number)) {
        return AddNumber(*number);
      }
      if (csv::MarksMissing(text)) return AddMissing(text);
      FailAsNumber(text);
    case Element::kInt:
      return AddInteger(text, numbers);
    case Element::kBool:
      if (const std::optional<bool> truth = csv::ParseTruth(text)) return AddNumber(*truth ? 1 : 0);
      if (csv::MarksMissing(text)) return AddMissing(text);
      if (const std::optional<double> number = numbers.Read(text)) return AddNumber(*number);
      Fail(Quoted(text) + " is neither true nor false", "write true or false, yes or no, or 1 or 0");
    case Element::kText:
      if (parameter_->optional && csv::MarksMissing(text)) return AddMissing(text);
      input.texts.push_back(Composed(text));
      return MarkPresent();
  }
}

void Values::AddInteger(std::string_view text, NumberReader& numbers) {
  if (!names.empty()) {
    if (const auto known = positions_.find(text); known != positions_.end()) {
      input.ints.push_back(known->second);
      return MarkPresent();
    }
  }
  if (is_category_) return AddName(text);
  // "Inf" and "Infinity" are no integers, but may well be names.
  if (const std::optional<double> number = numbers.Read(text); number && std::isfinite(*number)) {
    if (!names.empty()) FailAsMixed(text);
    if (*number != std::trunc(*number) && MayHaveThousands(text)) {
      Fail(Quoted(text) + " is a whole number only if it has a separator of thousands",
           "remove that, or pass --decimal point or --decimal comma");
    }
    return AddNumber(*number);
  }
  if (csv::MarksMissing(text)) return AddMissing(text);
  const bool spreadsheet_error = text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'));
  if (spreadsheet_error || HasThousands(text)) FailAsNumber(text);
  if (has_numbers_) FailAsMixed(text);
  AddName(text);
}

void Values::AddName(std::string_view text) {
  const auto [entry, added] = positions_.try_emplace(Composed(text), static_cast<int>(names.size()));
  if (added) names.push_back(entry->first);
  input.ints.push_back(entry->second);
  positions_.try_emplace(std::string(text), input.ints.back());
  MarkPresent();
}

void Values::AddNumber(double number) {
  if (parameter_->element == Element::kReal) {
    input.reals.push_back(number);
  } else if (parameter_->element == Element::kBool) {
    if (number != 0 && number != 1) Fail(fmt::format("{} is neither true nor false", number), "write 1 or 0");
    input.bools.push_back(number == 1);
  } else {
    if (!names.empty()) FailAsMixed(fmt::format("{}", number));
    if (number != std::trunc(number)) {
      Fail(fmt::format("{} is not a whole number, as {} needs", number, parameter_->type),
           fmt::format("correct it, or make '{}' hold doubles", parameter_->name));
    }
    if (number < std::numeric_limits<int>::min() || number > std::numeric_limits<int>::max()) {
      Fail(fmt::format("{} is too large for an int", number),
           fmt::format("make '{0}' hold doubles, or pass --category {0} if these are identifiers", parameter_->name));
    }
    has_numbers_ = true;
    input.ints.push_back(static_cast<int>(number));
  }
  MarkPresent();
}

void Values::AddMissing(std::string_view spelling) {
  const Element element = parameter_->element;
  if (!parameter_->optional) {
    const bool may_be_name = element == Element::kInt && !has_numbers_ && !spelling.empty();
    Fail(spelling.empty() ? "the value is empty" : Quoted(spelling) + " marks a missing value",
         fmt::format("fill it in, or make '{}' hold std::optional values{}", parameter_->name,
                     may_be_name ? "; if it is a name, pass --category " + parameter_->name : ""));
  }
  if (element == Element::kBool) input.bools.push_back(false);
  if (element == Element::kInt) input.ints.push_back(0);
  if (element == Element::kReal) input.reals.push_back(0);
  if (element == Element::kText) input.texts.emplace_back();
  input.present.push_back(false);
}

void Values::AddLength(std::size_t depth, std::size_t length) {
  if (const int fixed = parameter_->extents[depth]; fixed >= 0 && length != static_cast<std::size_t>(fixed)) {
    Fail(fmt::format("there are {} values, but {} takes {}", length, parameter_->type, fixed),
         fmt::format("give {}, or make it a std::vector", fixed));
  }
  if (input.lengths.size() <= depth) input.lengths.resize(depth + 1);
  input.lengths[depth].push_back(length);
}

void Values::JoinParts(const Ranks& ranks) {
  if (parameter_->extents[0] >= 0)
    Fail(fmt::format("ranks cannot split {}, whose size is fixed", parameter_->type), "make it a std::vector");
  const std::vector<std::string> own = std::exchange(names, {});
  positions_.clear();
  for (const std::string& part : ranks.Exchange(detail::Packed(own))) {
    for (std::string& name : detail::Unpacked<std::vector<std::string>>(part)) {
      if (positions_.try_emplace(name, static_cast<int>(names.size())).second) names.push_back(std::move(name));
    }
  }
  if (ranks.Max(has_numbers_ ? 1 : 0) > 0 && !names.empty()) {
    Fail(fmt::format("it holds numbers in some rows, and {} in another", Quoted(names[0])),
         fmt::format("correct it, or pass --category {} if all of them are names", parameter_->name));
  }
  if (!own.empty()) Renumber(input, own, [&](const std::string& name) { return positions_.at(name); });
}

void Values::MarkPresent() {
  if (parameter_->optional) input.present.push_back(true);
}

void Values::FailAsMixed(std::string_view text) const {
  Fail(has_numbers_ ? Quoted(text) + " is not a number, though the values before it are"
                    : fmt::format("{} is a number, though {} before it is not", Quoted(text), Quoted(names[0])),
       fmt::format("correct it, or pass --category {} if all of them are names", parameter_->name));
}

}  // namespace modelc::cli
