#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace modelc::ir {

/// Hands out C++ identifiers that look like the text that they are made from, whatever characters that holds.
/// All begin with a lower-case letter, so none hides a type or function of the runtime.
class Identifiers {
 public:
  /// A name that nothing else in the program has.
  std::string Member(std::string_view text);
  /// A name that nothing else has until the next `ForgetLocals`.
  std::string Local(std::string_view text);
  void ForgetLocals() { locals_.clear(); }

 private:
  std::unordered_set<std::string> members_;
  std::unordered_set<std::string> locals_;
  std::unordered_set<std::string> all_locals_;
  std::unordered_map<std::string, int> next_suffix_;
};

/// Of C++ or of Clang.
bool IsKeyword(const std::string& word);

/// `text` with whatever could end or continue a line comment replaced.
std::string CommentText(std::string_view text);

}  // namespace modelc::ir
