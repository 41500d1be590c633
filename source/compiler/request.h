// What the driver asks of the compiler helper. Like the helper's reply, this may change freely.
#pragma once

#include "compiler/options.h"

#include <cstdint>
#include <map>
#include <vector>

namespace nadir::compiler {

/// The modules of one program.
struct RequestPart {
    std::vector<std::string> spirv;
    /// For each import that another part exports, that part's position.
    std::map<std::string, uint32_t> exporters;
    /// Where its variables lie, by their keys, for linking code that cannot be relocated.
    std::map<std::string, uint64_t> addresses;
};

/// Compile the kernels of the first part.
struct Request {
    std::vector<RequestPart> parts;
    Options options;
    /// The parts have been built before, and their variables are in memory. The result is to import those.
    bool linking = false;
};

std::string encode(const Request &request);
Request decodeRequest(std::string_view bytes);

} // namespace nadir::compiler
