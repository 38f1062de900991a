# Read by `find_package(modelc)` in a user's project.
include(CMakeFindDependencyMacro)
find_dependency(fmt 9 CONFIG)
find_dependency(ICU COMPONENTS uc)
find_dependency(pugixml 1.11 CONFIG)
find_dependency(TBB 2021 CONFIG)
find_dependency(Threads)
find_dependency(ZLIB)

include("${CMAKE_CURRENT_LIST_DIR}/modelc-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AddModel.cmake")
