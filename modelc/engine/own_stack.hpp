#pragma once

#include <cstddef>
#include <functional>

namespace modelc::detail {

/// Runs `work` on this thread, but on a stack of that size, and throws what it throws.
void RunWithStack(std::size_t bytes, const std::function<void()>& work);

}  // namespace modelc::detail
