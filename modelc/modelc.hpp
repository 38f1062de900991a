#pragma once

// Everything that a user needs to state a model and run inference on it.

#include "modelc/batches.hpp"                // IWYU pragma: export
#include "modelc/blocks.hpp"                 // IWYU pragma: export
#include "modelc/constraints.hpp"            // IWYU pragma: export
#include "modelc/draw.hpp"                   // IWYU pragma: export
#include "modelc/export.hpp"                 // IWYU pragma: export
#include "modelc/functions.hpp"              // IWYU pragma: export
#include "modelc/gaussian_process.hpp"       // IWYU pragma: export
#include "modelc/inference_engine.hpp"       // IWYU pragma: export
#include "modelc/model_check.hpp"            // IWYU pragma: export
#include "modelc/runtime/distributions.hpp"  // IWYU pragma: export
#include "modelc/runtime/errors.hpp"         // IWYU pragma: export
#include "modelc/streaming_filter.hpp"       // IWYU pragma: export
#include "modelc/user_factors.hpp"           // IWYU pragma: export
#include "modelc/variable.hpp"               // IWYU pragma: export
