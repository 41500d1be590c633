// Finds the loops that Intel's compiler has broken.
//
// Its pass PropagateCmpUniformity replaces `x` by `c` behind a branch on `x == c`. In version 2.40 it also
// does so in a loop of one block that repeats while they are equal, although the last round has another `x`.
// A released compiler has no option that skips the pass, but it can write out the module before and after it.
#pragma once

#include <filesystem>
#include <string_view>

namespace nadir::compiler {

/// Makes ocloc write both modules to its working folder. A compiler without the pass writes nothing.
inline constexpr std::string_view loopCheckOption =
    "-igc_opts 'PrintBefore=PropagateCmpUniformity,PrintAfter=PropagateCmpUniformity,DumpToCurrentDir=1'";

/// Whether the modules in `folder` show such a loop.
bool hasBrokenLoop(const std::filesystem::path &folder);

} // namespace nadir::compiler
