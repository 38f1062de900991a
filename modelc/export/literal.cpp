#include "modelc/export/literal.hpp"

#include <fmt/core.h>

namespace modelc::detail {

std::string Literal(std::string_view bytes) {
  constexpr std::size_t kWidth = 110;
  std::string literal = "\"";
  std::size_t line_start = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (literal.size() - line_start >= kWidth) {
      literal += "\"\n    \"";
      line_start = literal.size();
    }
    const auto byte = static_cast<unsigned char>(bytes[i]);
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      literal += bytes[i];
    } else {
      const bool digit_follows = i + 1 < bytes.size() && bytes[i + 1] >= '0' && bytes[i + 1] <= '9';
      literal += fmt::format("\\{:0{}o}", byte, digit_follows ? 3 : 1);
    }
  }
  return literal + '"';
}

}  // namespace modelc::detail
