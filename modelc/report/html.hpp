#pragma once

#include <string>
#include <string_view>

#include "modelc/network/names.hpp"

namespace modelc::report {

/// One line of any bytes, as the text of an element or of an attribute in double quotation marks.
inline std::string Escaped(std::string_view text) {
  std::string html;
  for (const char c : network::Printable(text)) {
    html += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '"' ? "&quot;" : std::string(1, c);
  }
  return html;
}

/// At most about `most` bytes of UTF-8, with an ellipsis for the rest.
inline std::string Shortened(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  while (most > 0 && (static_cast<unsigned char>(text[most]) & 0xC0U) == 0x80U) --most;
  return std::string(text.substr(0, most)) + "…";
}

inline std::string Note(std::string_view text) { return "<p class=\"note\">" + Escaped(text) + "</p>\n"; }

}  // namespace modelc::report
