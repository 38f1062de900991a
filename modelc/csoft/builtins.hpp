#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "modelc/user_factors.hpp"

namespace modelc::csoft {

/// Numbers the strings of a run, so that a string is an integer like any other.
class Texts {
 public:
  int NumberOf(std::string_view text);
  const std::string& operator[](double number) const { return texts_[static_cast<std::size_t>(number)]; }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, int> numbers_;
};

/// A builtin has no value at its arguments. Whoever called it knows the place.
struct NoValue {
  std::string cause;
  std::string fix;
};

/// A function that is no operator of the IR.
struct Builtin {
  std::string_view name;
  detail::Kind kind;
  double (*evaluate)(const double* arguments, Texts& texts);  ///< Null for those of vectors.
  const char* factor = nullptr;                               ///< The engine's name for it, if it has one.
  Support support = Support::kReal;
  bool smooth = true;  ///< False if it takes whole stretches of the reals to one value.
};

inline constexpr std::size_t kMostArguments = 3;
/// A double holds every integer up to this.
inline constexpr double kMostExact = 0x1p53;

/// Null if there is none.
const Builtin* FindBuiltin(std::string_view name);

}  // namespace modelc::csoft
