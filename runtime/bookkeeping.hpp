#pragma once

#include "modelc/runtime/kernel/interface.hpp"

namespace modelc::runtime {

const kernel::Bookkeeping& HostBookkeeping();

}  // namespace modelc::runtime
