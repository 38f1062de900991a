#pragma once

#include <cstddef>
#include <functional>

namespace modelc::detail {

/// Runs `work` on a thread with a stack of that size, waits for it, and throws what it throws.
void RunWithStack(std::size_t bytes, const std::function<void()>& work);

}  // namespace modelc::detail
