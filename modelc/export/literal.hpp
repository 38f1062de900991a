#pragma once

#include <string>
#include <string_view>

namespace modelc::detail {

/// A C++ string literal of any bytes, in ASCII. A long one is cut into lines.
std::string Literal(std::string_view bytes);

}  // namespace modelc::detail
