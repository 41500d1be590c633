// What the dynamic linker would give a program.
#pragma once

#include <string>

namespace nadir::cli {

/// The file that `name` leads to, with links resolved. Empty if none loads. It runs the library's code.
std::string locateLibrary(const std::string &name);

/// Whether it loads, and has all that today's SYCL runtimes and monitors start with.
bool isRecentLoader(const std::string &name);

/// The library stays loaded. Throws an Error with the linker's reason.
void *openLibrary(const std::string &name);

} // namespace nadir::cli
