#pragma once

#include "modelc/runtime/kernel/interface.hpp"

namespace modelc::runtime {

/// As Services::exponentiate.
void Exponentiate(const kernel::LogRows& rows, double* chances, double* tops);

}  // namespace modelc::runtime
