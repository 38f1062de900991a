#pragma once

// The commands that look after an installation.

namespace modelc::cli {

/// `modelc doctor`. Returns the exit status, which is 1 if something that models need is at fault.
int RunDoctor();

/// `modelc cache`.
void RunCache(bool clears);

}  // namespace modelc::cli
