// An entry of the cache is KEY.cpp, the source, and KEY.so, the shared object followed by a checksum, which the
// loader ignores. Each appears by one rename, so there are no locks: processes that miss together each compile, and
// each publishes a whole entry. Nothing is synced to disk, since the checksum also catches what a power cut leaves.

#include "modelc/engine/build_cache.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "modelc/engine/cache_directory.hpp"
#include "modelc/engine/cache_size.hpp"
#include "modelc/engine/cpu.hpp"
#include "modelc/engine/digest.hpp"
#include "modelc/engine/files.hpp"
#include "modelc/engine/toolchain.hpp"

namespace modelc::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCacheFix = "set MODELC_CACHE_DIR or EngineOptions::cache_directory to a folder";

std::string KeyOf(const std::string& source, const Toolchain& toolchain) {
  return Digest(Digest(source) + Digest(toolchain.Identity()) + Digest(CpuIdentity()) + DigestsOfEmbeddedHeaders());
}

void Open(const fs::path& path, Library& library, Location where) {
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    const std::string reason = dlerror();
    if (reason.find("undefined symbol") != std::string::npos) {
      throw InternalError(fmt::format("the generated code in {} does not link: {}", library.source_path, reason));
    }
    throw CompilerError(where, "the compiled model cannot be loaded: " + reason,
                        fmt::format("{} on a file system that lets programs run (not noexec)", kCacheFix));
  }
  library.loaded = std::shared_ptr<void>(handle, dlclose);
  library.entry = dlsym(handle, "modelc_program");
  if (library.entry == nullptr) {
    throw InternalError(fmt::format("the generated code in {} exports no 'modelc_program'", library.source_path));
  }
}

Library Load(const std::string& source, const Toolchain& toolchain, const fs::path& cache, Location where) {
  const std::string key = KeyOf(source, toolchain);
  const fs::path object_path = cache / (key + ".so");
  Library library{.source_path = cache / (key + ".cpp")};

  MarkUsed(object_path);
  MarkUsed(library.source_path);
  // Clang reads the source where it is kept, so its diagnostics name a file that stays.
  if (ReadFile(library.source_path) != source) TemporaryFolder(cache).Publish(library.source_path, source);
  if (!ReadSealed(object_path, key)) {
    TrimCache(cache);
    const TemporaryFolder scratch(cache);
    scratch.Publish(object_path, Seal(key, toolchain.Build(library.source_path, scratch.Path())));
    library.compiled = true;
  }
  Open(object_path, library, where);
  return library;
}

}  // namespace

Library LoadProgram(const std::string& source, const std::string& compiler, const std::string& directory,
                    Location where, MessageWidth width) {
  try {
    const Toolchain toolchain(compiler, width, where);
    return Load(source, toolchain, OpenCacheDirectory(directory, where), where);
  } catch (const fs::filesystem_error& error) {
    throw CompilerError(where, fmt::format("the compiled model cannot be stored: {}", error.what()),
                        fmt::format("{} that you can write to, on a disk with room", kCacheFix));
  }
}

}  // namespace modelc::detail
