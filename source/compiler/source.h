// OpenCL C, in the form that both front ends take: Nadir's own, and Intel's for its GPUs.
#pragma once

#include "backend/program.h"
#include "compiler/build_flags.h"

#include <filesystem>

namespace nadir::compiler {

/// Of a source and its given headers together.
inline constexpr size_t maxSourceBytes = size_t{64} << 20;

struct Source {
    /// Checks the text and the headers. `file` is where the text is from, if it is from a file.
    static Source make(std::string_view text, const BuildFlags &flags,
                       std::span<const backend::Header> headers, const std::filesystem::path &file = {},
                       bool hasImages = false);

    /// Whether it can give another result next time: it names a header or the time. A front end's result is
    /// cached only if not. Later steps go by the contents of that result, so they are cached either way.
    bool mayChange() const;

    /// It starts with the definitions of the flags' macros, so that no compiler's options hold those.
    std::string text;
    /// By their names, which are relative and do not lead upwards. They are searched first.
    std::map<std::string, std::string> headers;
    /// Absolute, in the order of the search.
    std::vector<std::string> folders;
    /// Spellings from the table of flags.
    std::vector<std::string> options;
};

struct CompiledSource {
    /// SPIR-V; from Nadir's front end, LLVM's bitcode. Empty if the source has errors.
    std::string code;
    std::string log;
    /// From Nadir's front end: every file that the source has included, at any depth.
    std::vector<std::string> files;
};

std::string encode(const Source &source);
std::string encode(const CompiledSource &compiled);
Source decodeSource(std::string_view bytes);
CompiledSource decodeCompiledSource(std::string_view bytes);

} // namespace nadir::compiler
