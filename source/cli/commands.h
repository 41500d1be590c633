// The subcommands of `nadir`. Each adds itself to the parser, runs from its callback, and fails by throwing.
#pragma once

#include <CLI/CLI.hpp>

namespace nadir::cli {

void addCompile(CLI::App &parser);

} // namespace nadir::cli
