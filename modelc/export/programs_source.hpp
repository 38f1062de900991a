#pragma once

#include <string>

#include "modelc/export/repertoire.hpp"

namespace modelc::detail {

/// C++ that includes nothing and defines nothing that another file can see. It holds the programs, each of which is
/// `programs::pN::modelc_program`, and defines MODELC_LANES to say which of them are compiled.
std::string ProgramsSource(const Repertoire& repertoire);

/// The initialisers of an array of LinkedProgram.
std::string ProgramsTable(const Repertoire& repertoire);

}  // namespace modelc::detail
